from ._explain import explain as explain
from ._export import export as export
from ._graph import graph as graph
from ._links import links as links
from ._tables import activity as activity
from ._tables import network as network
from ._tables import prior as prior
from ._tables import result as result
