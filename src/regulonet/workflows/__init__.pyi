from ._check import check as check
from ._demo import demo as demo
from ._find_drivers import find_drivers as find_drivers
from ._infer import infer as infer
from ._llm3d import llm3d as llm3d
from ._scan import scan as scan
from ._timecourse import timecourse as timecourse
from ._trenco import trenco as trenco
