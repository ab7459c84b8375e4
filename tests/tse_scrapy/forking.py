"""Imports Scrapy once, then forks a crawler for each line of input. Importing is most of a small crawl."""

import json
import os
import signal
import sys

import scrapy.cmdline
import scrapy.core.downloader.handlers.http11
import scrapy.extensions.feedexport

import tse_scrapy.commands.crawl
import tse_scrapy.extensions  # noqa: F401

for line in sys.stdin:
    argv, variables, outputs = json.loads(line)
    if not (child := os.fork()):
        signal.alarm(120)
        os.environ.clear()
        os.environ.update(variables)
        for descriptor, path in enumerate(outputs, 1):
            os.dup2(os.open(path, os.O_WRONLY), descriptor)
        try:
            scrapy.cmdline.execute(argv)
        except SystemExit as ending:
            sys.stdout.flush()
            os._exit(ending.code or 0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
