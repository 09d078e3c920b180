"""Gene sets: their matrix form, their import from files, and their storage in the container."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from mudata import MuData
from scipy import sparse

from regulonet._container import schema, store
from regulonet._container.genes import MIN_MATCH_FRACTION, get_gene_names, get_gene_symbols, match_genes, resolve_genes
from regulonet._io.files import PathLike
from regulonet._io.gene_sets import NAMESPACES, GeneSetAnnotations, GeneSetsLike, read_gene_sets
from regulonet._io.obo import Ontology, read_ontology
from regulonet._methods.gene_sets.ontology import is_most_informative, propagate_annotations
from regulonet._methods.motifs.storage import load_hits
from regulonet._utils.arrays import build_pair_matrix
from regulonet._utils.exceptions import InputError
from regulonet._utils.logging import log_info, warn
from regulonet._utils.messages import Function, Option, format_values
from regulonet._utils.validation import check_choice, check_range


def build_membership_matrix(
    genes: pd.Index, terms: pd.Index, pair_genes: pd.Series, pair_terms: pd.Series
) -> sparse.csc_array:
    """Return Boolean `genes` × `terms`, true at each pair of names. Pairs with any other name are dropped."""
    return build_pair_matrix(genes, terms, pair_genes, pair_terms, np.ones(len(pair_genes), dtype=bool)).tocsc()


def _remap_rows(matrix: sparse.sparray, new_rows: np.ndarray, n_rows: int) -> sparse.csc_array:
    """Move row i of Boolean `matrix` to row ``new_rows[i]``. Rows with one destination are ORed, and -1 drops a row."""
    old_rows = np.flatnonzero(new_rows >= 0)
    coordinates = (new_rows[old_rows], old_rows)
    mapping = sparse.csc_array((np.ones(len(old_rows), dtype=bool), coordinates), shape=(n_rows, len(new_rows)))
    return sparse.csc_array(mapping @ matrix)


@dataclass(frozen=True, kw_only=True)
class GeneSets:
    """Named sets within a universe of genes. `members` is Boolean, `genes` × `terms`."""

    genes: pd.Index
    terms: pd.Index
    descriptions: pd.Index
    members: sparse.csc_array

    @classmethod
    def from_pairs(
        cls,
        genes: pd.Index,
        terms: pd.Index,
        pair_genes: pd.Series,
        pair_terms: pd.Series,
        *,
        descriptions: pd.Index | None = None,
    ) -> Self:
        """Build the sets `terms` over the universe `genes` from pairs of names. `descriptions` default to `terms`."""
        return cls(
            genes=genes,
            terms=terms,
            descriptions=terms if descriptions is None else descriptions,
            members=build_membership_matrix(genes, terms, pair_genes, pair_terms),
        )

    @property
    def sizes(self) -> np.ndarray:
        """The number of genes in each set."""
        return np.diff(self.members.indptr)

    @property
    def member_genes(self) -> pd.Index:
        """The genes that are in at least one set."""
        return self.genes[np.bincount(self.members.indices, minlength=len(self.genes)) > 0]

    def take(self, selection: np.ndarray) -> Self:
        """Return the sets that `selection`, an array of indices or a Boolean mask, selects."""
        return replace(
            self,
            terms=self.terms[selection],
            descriptions=self.descriptions[selection],
            members=self.members[:, selection],
        )

    def reindex_genes(self, genes: pd.Index) -> Self:
        """Return the sets over the universe `genes`, dropping the members outside it."""
        if genes.equals(self.genes):
            return self
        return replace(self, genes=genes, members=_remap_rows(self.members, genes.get_indexer(self.genes), len(genes)))

    def filter_by_size(self, min_size: int, max_size: int | None) -> Self:
        """Return the non-empty sets with `min_size` to `max_size` genes. Raise `InputError` if there are none."""
        keep_mask = (self.sizes >= max(1, min_size)) & (self.sizes <= (np.inf if max_size is None else max_size))
        if not keep_mask.any():
            size_range = f"{min_size} or more" if max_size is None else f"{min_size} to {max_size}"
            raise InputError(
                t"No gene set has {size_range} of the {len(self.genes):,} genes tested; they have {self.sizes.min()} "
                t"to {self.sizes.max()}. Change {Option('min_size')} or {Option('max_size')}."
            )
        return self.take(keep_mask)

    def to_pairs(self) -> pd.DataFrame:
        """Return a row for each membership, with the categorical columns ``term`` and ``gene``."""
        term_indices, gene_indices = self.members.T.sorted_indices().nonzero()
        return pd.DataFrame(
            {
                "term": pd.Categorical.from_codes(term_indices, self.terms),
                "gene": pd.Categorical.from_codes(gene_indices, self.genes),
            }
        )


def _resolve_annotation_genes(mdata: MuData, annotations: GeneSetAnnotations) -> pd.DataFrame:
    """Return the pairs of `annotations` under the container's gene names. Unmatched names fall back to synonyms."""
    names = annotations.pairs["gene"]
    if len(annotations.synonyms):
        direct_matches = match_genes(mdata, names, "the gene sets")
        synonyms = annotations.synonyms[~annotations.synonyms.index.isin(direct_matches.index)]
        synonym_matches = synonyms.map(match_genes(mdata, synonyms, "the gene sets' synonyms")).dropna()
        synonym_matches = synonym_matches[~synonym_matches.isin(direct_matches)].groupby(level=0).first()
        names = names.map(synonym_matches).where(names.isin(synonym_matches.index), names)
    return annotations.pairs.assign(gene=names.map(resolve_genes(mdata, names, "the gene sets"))).dropna()


def _build_ontology_sets(
    genes: pd.Index, pairs: pd.DataFrame, ontology: Ontology, most_informative: int | None
) -> GeneSets:
    """Return the non-empty terms of `ontology`, with the genes of `pairs` propagated to each term's ancestors."""
    terms = ontology.terms.index
    current_terms = pairs["term"].where(pairs["term"].isin(terms), pairs["term"].map(ontology.successors))
    unknown = pairs["term"][~current_terms.isin(terms)].unique()
    n_terms = pairs["term"].nunique()
    if len(unknown) == n_terms:
        raise InputError(
            f"No term of the gene sets ({format_values(unknown)}) is in the ontology ({format_values(terms)})."
        )
    if len(unknown):
        emit = warn if len(unknown) > n_terms / 2 else log_info
        emit(f"Excluded {len(unknown):,} terms that are obsolete or not in the ontology: {format_values(unknown)}.")
    direct_members = build_membership_matrix(genes, terms, pairs["gene"], current_terms)
    sets = GeneSets(
        genes=genes,
        terms=terms,
        descriptions=schema.as_index(ontology.terms["name"].fillna(terms.to_series())),
        members=propagate_annotations(direct_members, ontology.parents),
    )
    if most_informative is None:
        return sets.take(sets.sizes > 0)
    return sets.take(is_most_informative(sets.sizes, ontology.parents, most_informative))


def import_gene_sets(
    mdata: MuData,
    source: GeneSetsLike,
    *,
    ontology: PathLike | None = None,
    namespace: str | None = "biological_process",
    most_informative: int | None = None,
) -> GeneSets:
    """Read gene sets over the container's genes, sorted by term. `rn.pp.add_gene_sets` describes the parameters."""
    check_choice("namespace", namespace, (*NAMESPACES.values(), None))
    if most_informative is not None:
        check_range("most_informative", most_informative, 1)
        if ontology is None:
            raise InputError(
                t"{Option('most_informative', most_informative)} requires an ontology. Pass an OBO file as "
                t"{Option('ontology')}."
            )
    genes = get_gene_names(mdata).sort_values()
    annotations = read_gene_sets(source, {name.casefold() for name in [*genes, *get_gene_symbols(mdata)]})
    pairs = _resolve_annotation_genes(mdata, annotations)
    if ontology is None:
        terms = schema.as_index(pairs["term"].unique())
        descriptions = schema.as_index(annotations.names.reindex(terms).fillna(terms.to_series()))
        sets = GeneSets.from_pairs(genes, terms, pairs["gene"], pairs["term"], descriptions=descriptions)
        term_namespaces = annotations.namespaces
    else:
        parsed_ontology = read_ontology(ontology)
        sets = _build_ontology_sets(genes, pairs, parsed_ontology, most_informative)
        term_namespaces = parsed_ontology.terms["namespace"]

    excluded_namespaces = [name for name in NAMESPACES.values() if namespace not in (name, None)]
    is_excluded = term_namespaces.reindex(sets.terms).isin(excluded_namespaces).to_numpy()
    if is_excluded.any():
        log_info(t"Excluded {is_excluded.sum():,} GO terms outside {namespace}; {Option('namespace')} selects others.")
    if is_excluded.all():
        size = "" if most_informative is None else f" of {most_informative} or more genes"
        raise InputError(f"The gene sets have no term{size} in {namespace or 'any namespace'}.")
    sets = sets.take(~is_excluded)
    return sets.take(sets.terms.argsort())


def load_promoter_sites(mdata: MuData, key: str) -> GeneSets:
    """Return, for each motif of the scan `key`, the genes with a hit. The scanned regions must be named after genes."""
    hits = load_hits(mdata, key)
    region_names = hits.regions["name"]
    region_genes = region_names.map(match_genes(mdata, region_names, "the scanned regions"))
    gene_indices, genes = pd.factorize(region_genes, sort=True)
    if (gene_indices >= 0).mean() < MIN_MATCH_FRACTION:
        raise InputError(
            t"The regions of the scan {key!r} ({format_values(region_names, 3)}) are not named after genes. Scan the "
            t"genes' promoters. LLM3D and MGSI can also use peaks: run {Function('pp.link_peaks')} and "
            t"{Function('pp.build_prior')}, and pass {Option('sites', 'prior')}."
        )
    members = _remap_rows(hits.to_matrix() > 0, gene_indices, len(genes))
    return GeneSets(genes=schema.as_index(genes), terms=hits.motifs, descriptions=hits.motifs, members=members)


def store_gene_sets(mdata: MuData, key: str, sets: GeneSets) -> None:
    """Store `sets` under `key`, as the tables ``terms`` (term, description) and ``members`` (term, gene)."""
    terms = pd.DataFrame({"term": sets.terms, "description": sets.descriptions})
    store.store_entry(mdata, schema.GENE_SETS, key, {"terms": terms, "members": sets.to_pairs()})


def load_gene_sets(mdata: MuData, source: GeneSetsLike = "gene_sets") -> GeneSets:
    """Return the gene sets of `source`: a stored key, a file, a table or a dict."""
    if not store.is_key(mdata, source, schema.GENE_SETS):
        return import_gene_sets(mdata, source)
    hint = t"Add gene sets with {Function('pp.add_gene_sets')}."
    entry = store.load_entry(mdata, schema.GENE_SETS, str(source), hint)
    return GeneSets.from_pairs(
        get_gene_names(mdata).sort_values(),
        schema.as_index(entry["terms"]["term"]),
        entry["members"]["gene"],
        entry["members"]["term"],
        descriptions=schema.as_index(entry["terms"]["description"]),
    )
