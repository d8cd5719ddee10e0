"""What site generators and Pandoc add to Markdown."""
