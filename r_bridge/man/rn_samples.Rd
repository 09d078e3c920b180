\name{rn_samples}
\alias{rn_samples}
\alias{rn_genes}
\alias{rn_regulators}
\title{Return the annotation of the samples, genes or regulators}
\description{Each returns the table that the steps read, with the columns that they have added.}
\usage{
rn_samples(study)

rn_genes(study)

rn_regulators(study)
}
\arguments{
\item{study}{A study, as from \code{\link{rn_create}}, or a MultiAssayExperiment.}
}
\value{A data frame. Coordinates are 0-based, as in BED files.}
\examples{
study <- rn_simulate(n_genes = 200, n_tfs = 10, n_samples = 24)
head(rn_samples(study))
}
