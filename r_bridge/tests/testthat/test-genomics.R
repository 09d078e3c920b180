skip_without_packages("BSgenome", "GenomicFeatures", "TFBSTools", "org.Hs.eg.db")

sequences <- Biostrings::readDNAStringSet(get_input_path("genome.fa"))
peaks <- rtracklayer::import(get_input_path("peaks.bed"))
features <- rtracklayer::import(get_input_path("genes.gtf"))
motifs <- TFBSTools::readJASPARMatrix(get_input_path("motifs.jaspar"))

scan_peaks <- function(peaks, annotation, genome, motifs) {
  suppressMessages(rn_create(counts, peaks = peaks, annotation = annotation) |> rn_scan_motifs(genome, motifs))
}
build_prior <- function(study) suppressMessages(study |> rn_link_peaks() |> rn_build_prior() |> rn_prior())
from_files <- scan_peaks(
  get_input_path("peaks.bed"), get_input_path("genes.gtf"), get_input_path("genome.fa"), get_input_path("motifs.jaspar")
)
sites <- rn_motif_sites(from_files, get_input_path("genome.fa"))

test_that("Bioconductor objects give the same sites and prior as files", {
  study <- scan_peaks(peaks, features, sequences, motifs)
  expect_gt(length(sites), 100)
  expect_identical(rn_motif_sites(study, sequences), sites)
  expect_identical(build_prior(study), build_prior(from_files))
})

test_that("the best site's range contains the motif's consensus", {
  best <- sites[which.max(sites$score)]
  matrix <- TFBSTools::Matrix(motifs[[match(best$motif, TFBSTools::ID(motifs))]])
  consensus <- paste(rownames(matrix)[apply(matrix, 2, which.max)], collapse = "")
  expect_equal(as.character(BSgenome::getSeq(sequences, best))[[1]], consensus)
})

test_that("a BSgenome and a TxDb give the same sites and genes as files", {
  rtracklayer::export(sequences, get_input_path("single_sequences.2bit"))
  genome <- BSgenome::BSgenome(
    "Simulated", "simulated", "simulated", "none", release_date = "", source_url = "", seqnames = names(sequences),
    circ_seqs = character(), mseqnames = NULL, seqs_pkgname = "simulated", seqs_dirpath = input_directory
  )
  txdb_package <- if (utils::packageVersion("GenomicFeatures") >= "1.56") "txdbmaker" else "GenomicFeatures"
  skip_without_packages(txdb_package)
  txdb <- suppressWarnings(suppressMessages(getExportedValue(txdb_package, "makeTxDbFromGRanges")(features)))
  study <- scan_peaks(peaks, txdb, genome, motifs)
  expect_identical(rn_motif_sites(study, genome), sites)
  coordinate_columns <- c("chrom", "start", "end", "strand")
  expect_identical(rn_genes(study)[coordinate_columns], rn_genes(from_files)[coordinate_columns])
  expect_error(rn_motif_sites(study, Biostrings::complement(sequences)), "not the genome")
})

test_that("log-odds are converted to probabilities", {
  probabilities <- TFBSTools::Matrix(TFBSTools::toPWM(motifs[[1]], type = "prob"))
  expect_equal(get_motif_counts(TFBSTools::toPWM(motifs[[1]])), probabilities)
  expect_error(get_motif_counts(TFBSTools::toICM(motifs[[1]])), "PFMatrixList")
  study <- scan_peaks(peaks, features, sequences, TFBSTools::toPWM(motifs))
  expect_setequal(build_prior(study)$source, build_prior(from_files)$source)
})

test_that("peaks may be a list of samples, or counts in ranges", {
  get_atac <- function(peaks) rn_to_mae(suppressMessages(rn_create(counts, peaks = peaks)))[["atac"]]
  files <- c(control = get_input_path("control.bed"), treated = get_input_path("treated.bed"))
  expect_equal(get_atac(GenomicRanges::GRangesList(lapply(files, rtracklayer::import))), get_atac(files))

  expected <- get_atac(get_input_path("peak_counts.tsv"))
  ranges <- unname(GenomicRanges::granges(expected))
  actual <- get_atac(SummarizedExperiment::SummarizedExperiment(
    `rownames<-`(SummarizedExperiment::assay(expected), NULL),
    rowRanges = ranges
  ))
  expect_equal(GenomicRanges::granges(actual), GenomicRanges::granges(expected))
  expect_equal(SummarizedExperiment::assay(actual), SummarizedExperiment::assay(expected))
})

test_that("an OrgDb joins Entrez IDs in the annotation to other names in the expression", {
  genes <- GenomicRanges::GRanges(c("7157" = "chr17:101-200:-", "6774" = "chr17:501-600:-", "6097" = "chr1:1-50:+"))
  values <- `rownames<-`(counts[1:3, ], c("ENSG00000141510.18", "ENSG00000168610.2", "ENSG00000143365.1"))
  org_db <- org.Hs.eg.db::org.Hs.eg.db
  actual <- rn_genes(suppressMessages(rn_create(values, annotation = genes, org_db = org_db, tfs = "STAT3")))
  expect_equal(as.character(actual$symbol), c("TP53", "STAT3", "RORC"))
  expect_equal(actual$start, c(100, 500, 0))
})

test_that("ranges of different builds raise an error", {
  GenomeInfoDb::genome(peaks) <- "mm10"
  GenomeInfoDb::genome(features) <- "GRCm39"
  expect_error(scan_peaks(peaks, features, sequences, motifs), "mm39.*mm10.*check_build=FALSE")
})
