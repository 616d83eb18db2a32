bloomcrawl_tests(text_tests . text)
