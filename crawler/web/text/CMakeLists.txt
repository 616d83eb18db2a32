bloomcrawl_library(text . PUBLIC web html PRIVATE PkgConfig::gumbo ICU::uc)
