# Conversion of Bioconductor's ranges, annotations, genomes and motifs.

pack_value.GenomicRanges <- function(x) {
  metadata_columns <- flatten_columns(S4Vectors::mcols(x))
  columns <- get_coordinate_columns(x)
  if (!is.null(names(x)) && !"name" %in% names(metadata_columns)) columns$name <- names(x)
  columns <- c(columns, metadata_columns[!names(metadata_columns) %in% names(columns)])
  build <- unique(stats::na.omit(get_seqinfo_generic("genome")(x)))
  c(pack_value(new_table(columns, length(x))), list(attrs = if (length(build) == 1) list(build = build)))
}

pack_value.GenomicRangesList <- function(x) pack_value(as.list(x))

# These generics are defined in GenomeInfoDb or in Seqinfo, depending on the Bioconductor release.
get_seqinfo_generic <- function(name) methods::getGeneric(name)

# Return 0-based, half-open coordinates.
get_coordinate_columns <- function(ranges) {
  strand <- droplevels(S4Vectors::decode(GenomicRanges::strand(ranges)), exclude = "*")
  coordinates <- list(
    chrom = S4Vectors::decode(GenomicRanges::seqnames(ranges)),
    start = GenomicRanges::start(ranges) - 1L,
    end = GenomicRanges::end(ranges)
  )
  c(coordinates, if (nlevels(strand)) list(strand = strand))
}

as_granges <- function(table) {
  strand <- as.character(table[["strand"]])
  GenomicRanges::GRanges(
    table[["chrom"]], IRanges::IRanges(table[["start"]] + 1, table[["end"]]),
    if (length(strand)) replace(strand, !strand %in% c("+", "-"), "*")
  )
}

adapt_annotation <- function(x, identifiers) {
  if (methods::is(x, "TxDb")) {
    x <- GenomicFeatures::genes(x, single.strand.genes.only = FALSE)
  }
  if (methods::is(x, "GenomicRangesList")) {
    x <- unlist(range(x))
  }
  if (!is.null(identifiers) && methods::is(x, "GenomicRanges")) {
    columns <- S4Vectors::mcols(x)
    genes <- if ("gene_id" %in% names(columns)) as.character(columns$gene_id) else names(x)
    if (!any(c("symbol", "gene_name") %in% names(columns))) x$symbol <- get_symbols(genes, identifiers)
  }
  x
}

# Return a table of the standard IDs and the symbol of each gene in `org_db`.
build_identifier_table <- function(org_db) {
  available <- AnnotationDbi::columns(org_db)
  id_types <- intersect(c("ENTREZID", "ENSEMBL", "ORF", "TAIR", "FLYBASE", "WORMBASE"), available)
  symbol_type <- intersect(c("SYMBOL", "GENENAME"), available)[1]
  keys <- AnnotationDbi::keys(org_db, id_types[1])
  table <- suppressMessages(AnnotationDbi::select(org_db, keys, c(id_types, symbol_type), id_types[1]))
  stats::setNames(table[c(id_types, symbol_type)], c(paste0(tolower(id_types), "_id"), "symbol"))
}

# Map `genes` to symbols through the column of `identifiers` that matches most of them.
get_symbols <- function(genes, identifiers) {
  genes <- sub("^(ENS\\w+)\\.\\d+$", "\\1", genes)
  matches <- lapply(identifiers, \(column) match(genes, column, incomparables = NA))
  n_unmatched <- vapply(matches, \(index) sum(is.na(index)), 0)
  identifiers$symbol[matches[[which.min(n_unmatched)]]]
}

pack_value.OrgDb <- function(x) pack_value(build_identifier_table(x))

# Python requests intervals through a callback, so a genome is never copied.
pack_genome <- function(lengths, read_sequences) {
  fetch_sequences <- function(intervals) pack_value(unname(as.character(read_sequences(unpack_value(intervals)))))
  list(kind = "genome", lengths = pack_value(lengths), fetch_sequences = fetch_sequences)
}

pack_value.BSgenome <- function(x) {
  pack_genome(get_seqinfo_generic("seqlengths")(x), \(intervals) Biostrings::getSeq(x, as_granges(intervals)))
}

pack_value.DNAStringSet <- function(x) {
  # readDNAStringSet() uses the whole header line as the name.
  chromosomes <- sub("\\s.*", "", names(x))
  if (!length(chromosomes) || anyDuplicated(chromosomes)) {
    stop_input_error("Each sequence of `genome` must have a unique name.")
  }
  pack_genome(stats::setNames(Biostrings::width(x), chromosomes), function(intervals) {
    Biostrings::subseq(x[match(intervals$chrom, chromosomes)], intervals$start + 1, intervals$end)
  })
}

pack_value.XMatrix <- function(x) pack_value.XMatrixList(list(x))

# Motifs are passed as a JASPAR file, the simplest format that has both a motif ID and a TF name.
pack_value.XMatrixList <- function(x) {
  motifs <- as.list(x)
  lines <- unlist(Map(format_jaspar_record, motifs, methods::allNames(motifs)))
  path <- file.path(tempdir(), "regulonet-motifs.jaspar")
  writeLines(enc2utf8(as.character(lines)), path, useBytes = TRUE)
  pack_value(path)
}

format_jaspar_record <- function(motif, list_name) {
  labels <- setdiff(c(TFBSTools::ID(motif), TFBSTools::name(motif)), c("Unknown", "", NA))
  if (length(labels) < 2) labels <- setdiff(c(list_name, labels), "")
  if (!length(labels)) stop_input_error("Each motif must have an ID or a name.")
  counts <- get_motif_counts(motif)
  rows <- apply(counts, 1, \(row) paste(sprintf("%.17g", row), collapse = " "))
  c(paste0(">", paste(labels, collapse = "\t")), paste(rownames(counts), "[", rows, "]"))
}

get_motif_counts <- function(motif) {
  values <- TFBSTools::Matrix(motif)
  if (!methods::is(motif, "PWMatrix") && !methods::is(motif, "ICMatrix")) {
    return(values)
  }
  # A PWMatrix does not record whether it contains probabilities, or log-odds to base 2 or e.
  background <- TFBSTools::bg(motif)
  for (probabilities in list(values, background * 2^values, background * exp(values))) {
    if (all(probabilities >= 0) && all(abs(colSums(probabilities) - 1) < 0.02)) {
      return(probabilities)
    }
  }
  stop_input_error(
    "The motif ", TFBSTools::ID(motif), " contains neither probabilities nor log-odds. Pass a PFMatrixList."
  )
}
