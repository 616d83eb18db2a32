bloomcrawl_library(text . PUBLIC web html PRIVATE PkgConfig::gumbo PkgConfig::re2 ICU::uc)
