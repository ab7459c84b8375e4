from tse_common.index.recipe import Curation as Curation  # BRIDGE
