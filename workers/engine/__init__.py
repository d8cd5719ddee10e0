"""One model loaded into CTranslate2, and the device that it runs on."""
