\name{rn_motif_sites}
\alias{rn_motif_sites}
\title{List the sites of a motif scan}
\description{Returns every site that \code{\link{rn_scan_motifs}} found.}
\usage{rn_motif_sites(study, genome, key = "peaks", motifs = NULL)}
\arguments{
\item{study}{A study, as from \code{\link{rn_create}}, or a MultiAssayExperiment.}
\item{genome}{The genome that was scanned: a BSgenome, a DNAStringSet or a FASTA file.}
\item{key}{The key of the scan.}
\item{motifs}{The motifs to list. \code{NULL} lists all.}
}
\value{GRanges, with each site's motif and score.}
\examples{
directory <- tempfile()
rn_simulate(directory, n_genes = 200, n_tfs = 10, n_samples = 24)
genome <- file.path(directory, "genome.fa")
rn_create(peaks = file.path(directory, "peaks.bed")) |>
  rn_scan_motifs(genome, file.path(directory, "motifs.jaspar")) |>
  rn_motif_sites(genome)
}
