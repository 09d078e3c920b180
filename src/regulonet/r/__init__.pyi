from ._cluster_profiler import enrich_go as enrich_go
from ._cluster_profiler import enricher as enricher
from ._deseq2 import deseq2 as deseq2
