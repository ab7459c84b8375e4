"""The owner's status page: the state of each source that `tse build` keeps."""
