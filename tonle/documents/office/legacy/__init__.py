"""Text in legacy Khmer fonts, which is dealt with before a part is translated.

Limon text becomes Unicode Khmer in a Unicode font, so that it is sound whether or not it is then translated. Text in
other legacy fonts is hidden from the translation.
"""
