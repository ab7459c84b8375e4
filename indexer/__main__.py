from indexer.cli import index

if __name__ == "__main__":
    index()
