\name{rn_term2gene}
\alias{rn_term2gene}
\title{Return each regulator's targets as gene sets}
\description{The table is the \code{TERM2GENE} of clusterProfiler's \code{enricher()} and \code{GSEA()}.}
\usage{rn_term2gene(study, key = "network", edges_per_gene = 15, group = NULL)}
\arguments{
\item{study}{A study, as from \code{\link{rn_create}}, or a MultiAssayExperiment.}
\item{key, edges_per_gene, group}{The network and its edges, as in \code{\link{rn_network}}.}
}
\value{
A data frame of \code{term}, the regulator, and \code{gene}, named as in the expression data. If those names are IDs,
\code{term_symbol} and \code{gene_symbol} follow.
}
\examples{
head(rn_term2gene(rn_simulate(n_genes = 200, n_tfs = 10, n_samples = 24), "truth"))
}
