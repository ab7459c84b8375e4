"""The owner's one place to look: the state of each source that `tse build` keeps."""
