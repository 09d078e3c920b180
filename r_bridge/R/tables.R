# Tables and graphs that need more than a generated wrapper.

query_result <- function(name, study, arguments) {
  study <- as_study(study)
  if (is.null(arguments[["key"]])) arguments$key <- run_query("helpers.get_last_result_key", study)
  run_query(name, study, arguments)
}

query_graph <- function(name, study, arguments) {
  require_package("igraph")
  tables <- run_query("helpers.get_graph_tables", study, arguments)
  edges <- tables[[1]]
  edges$signed_weight <- edges$weight
  edges$weight <- abs(edges$weight)
  igraph::graph_from_data_frame(edges, vertices = tables[[2]])
}

rn_samples <- function(study) run_query("helpers.get_annotations", study, list("samples"))

rn_genes <- function(study) run_query("helpers.get_annotations", study, list("genes"))

rn_regulators <- function(study) run_query("helpers.get_annotations", study, list("regulators"))

rn_term2gene <- function(study, key = "network", edges_per_gene = 15, group = NULL) {
  edges <- run_query("get.network", study, collect_arguments(environment()))
  columns <- c(term = "source", gene = "target", term_symbol = "source_symbol", gene_symbol = "target_symbol")
  columns <- columns[columns %in% names(edges)]
  stats::setNames(edges[columns], names(columns))
}

rn_motif_sites <- function(study, genome, key = "peaks", motifs = NULL) {
  table <- run_query("helpers.list_motif_sites", study, list(genome, key, motifs = motifs))
  sites <- as_granges(table)
  S4Vectors::mcols(sites) <- table[!names(table) %in% c("chrom", "start", "end", "strand")]
  sites
}
