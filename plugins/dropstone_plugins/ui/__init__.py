"""The command line and the interfaces."""
