"""The web page from which an operator watches and drives a live survey."""
