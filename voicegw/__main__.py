"""Lets `python -m voicegw` run the command."""

from voicegw.cli import main

main()
