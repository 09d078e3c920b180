import inspect
import re

import pytest

from tests.helpers.public_api import PUBLIC

SIGNATURES = {name: inspect.signature(member) for name, member in PUBLIC.items() if inspect.isfunction(member)}
SHARED_DEFAULTS = {"layer": None, "rng": 0, "n_jobs": None, "group": None, "ax": None, "check_build": True}
OTHER_SPELLINGS = {
    "ax": {"axes", "axis"},
    "fdr": {"alpha", "q_value", "max_q_value", "padj"},
    "groupby": {"group_by", "group_key"},
    "key_added": {"output_key", "added_key", "result_key"},
    "layer": {"use_layer", "use_raw"},
    "min_log2_fold_change": {"log2_fold_change", "min_log_fold_change"},
    "n_jobs": {"jobs", "threads", "n_threads", "workers", "n_workers"},
    "rng": {"seed", "random_state"},
}


def list_functions(*namespaces):
    return [name for name in SIGNATURES if name.partition(".")[0] in namespaces]


@pytest.mark.parametrize("name", list_functions("pp", "tl", "r", "get", "pl", "report"))
def test_container_is_first_parameter(name):
    assert next(iter(SIGNATURES[name].parameters)) == "mdata"


@pytest.mark.parametrize("name", SIGNATURES)
def test_options_are_keyword_only(name):
    """Only the inputs may go by position: those that are required, and one that says what to read."""
    positional = [
        parameter
        for parameter in SIGNATURES[name].parameters.values()
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD
    ]
    optional = [parameter.name for parameter in positional if parameter.default is not parameter.empty]
    assert len(positional) <= 3
    assert len(optional) <= 1 and set(optional) <= {"key", "network", "gene", "expression", "folder"}


@pytest.mark.parametrize("name", SIGNATURES)
def test_shared_options_have_consistent_names_and_defaults(name):
    parameters = SIGNATURES[name].parameters
    assert not {shared: wrong for shared, others in OTHER_SPELLINGS.items() if (wrong := others & set(parameters))}
    for option in SHARED_DEFAULTS.keys() & parameters.keys():
        assert parameters[option].default == SHARED_DEFAULTS[option]
        assert parameters[option].kind is inspect.Parameter.KEYWORD_ONLY


@pytest.mark.parametrize(
    "name", [name for name in list_functions("pp", "tl", "r") if name not in ("pp.pseudobulk", "pp.aggregate_cells")]
)
def test_steps_work_in_place_and_document_their_outputs(name):
    signature = SIGNATURES[name]
    assert signature.return_annotation is None
    assert not {"copy", "inplace"} & set(signature.parameters)
    assert hasattr(PUBLIC[name], "__wrapped__"), "it lacks @step"
    assert any(word in PUBLIC[name].__doc__ for word in ("Writes", "writes", "uns["))


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in list_functions("tl", "r")
        if name not in ("tl.infer", "tl.tf_activity", "tl.score_motifs", "tl.score_regulons")
    ],
)
def test_default_key_is_function_name(name):
    assert SIGNATURES[name].parameters["key_added"].default == name.partition(".")[2]


@pytest.mark.parametrize("name", list_functions("pl"))
def test_figures_take_and_return_axes(name):
    assert "ax" in SIGNATURES[name].parameters
    assert SIGNATURES[name].return_annotation.__name__ == "Axes"


@pytest.mark.parametrize("name", SIGNATURES)
def test_docstring_documents_each_parameter_and_the_result(name):
    sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(PUBLIC[name]), flags=re.MULTILINE)
    sections = dict(zip(sections[1::2], sections[2::2], strict=True))
    documented = re.findall(r"^\**(\w+)\n    \S", sections["Parameters"], re.MULTILINE)
    assert documented == list(SIGNATURES[name].parameters)
    assert sections["Returns"].strip()
