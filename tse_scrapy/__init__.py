"""The crawler: a Scrapy project that fills a page directory."""
