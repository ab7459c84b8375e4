from querier.cli import query

if __name__ == "__main__":
    query()
