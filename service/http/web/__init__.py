"""The web page and the API's reference page: plain files, with no build step."""
