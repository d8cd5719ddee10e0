"""Cut Khmer into exactly the words of `khmercut.tokenize`, with its model and in a fraction of its time."""
