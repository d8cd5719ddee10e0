"""One command as several processes: a parent that holds the models, and children that prepare the text."""
