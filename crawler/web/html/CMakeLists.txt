bloomcrawl_library(html . PRIVATE web ICU::uc ICU::data PkgConfig::highway)
