"""Which columns of a table of peaks are samples, and peak files in other formats."""

import h5py
import pytest

import regulonet as rn
from regulonet._io.genomics.bed import detect_genome_build
from tests.helpers.text_files import write_text_file


@pytest.mark.parametrize(
    ("header", "fields", "start", "expected"),
    [
        ("PeakID,Normalized Tag Count,focus ratio,Total Tags", "p,2.5,0.9,240", 100, {"peaks": 1}),
        ("Peak Score,Focus Ratio/Region Size,Distance to TSS,a Tag Count,b Tag Count", "3,1,-5,7,8", 100, None),
        ("Conc,Conc_a,Conc_b,Fold,FDR", "7.1,7.9,5.1,2.8,0.01", 101, {"peaks": 1}),
        ("Conc,Conc_a,Conc_b,Fold,FDR,a1,b1", "7.1,7.9,5.1,2.8,0.01,7,8", 101, {"a1": 7, "b1": 8}),
        ("geneChr,geneStart,geneEnd,geneLength,geneStrand,distanceToTSS", "1,5,9,4,1,-3", 101, {"peaks": 1}),
        ("baseMean,log2FoldChange,lfcSE,stat,pvalue", "9.5,1.5,0.2,3.1,0.01", 101, {"peaks": 1}),
        ("a.bool,b.bool,a.fc,b.fc,a.start,b.start", "TRUE,FALSE,4.2,NA,101,NA", 101, {"a": 1, "b": 0}),
    ],
)
def test_statistics_are_not_samples(tmp_path, header, fields, start, expected):
    text = f"chr,start,end,{header}\nchr1,101,200,{fields}\nchr2,101,200,{fields}\n"
    atac = rn.create(peaks=write_text_file(tmp_path, text, "peaks.csv"))["atac"]
    assert atac.to_df()[f"chr1:{start}-200"].to_dict() == (expected or {"a Tag Count": 7, "b Tag Count": 8})


@pytest.mark.parametrize(
    ("name", "build"),
    [("HS1_peaks.narrowPeak", ""), ("hs1_peaks.bed", ""), ("MM10_peaks.bed", ""), ("peaks.hs1.bed", "hs1")],
)
def test_sample_name_is_not_genome_build(tmp_path, name, build):
    assert detect_genome_build(write_text_file(tmp_path, "1\t1\t9\n", name)) == build


def test_peaks_are_read_from_10x_file(tmp_path):
    names = ["chr1:10-90", "chr1:200-290"]
    arrays = {"barcodes": ["c1", "c2"], "shape": [2, 2], "data": [3, 4], "indices": [0, 1], "indptr": [0, 1, 2]}
    arrays |= {"features/id": names, "features/name": names, "features/feature_type": ["Peaks"] * 2}
    with h5py.File(tmp_path / "peaks.h5", "w") as file:
        for name, values in arrays.items():
            file[f"matrix/{name}"] = values
    assert rn.create(peaks=tmp_path / "peaks.h5")["atac"].to_df()[names].to_numpy().tolist() == [[3, 0], [0, 4]]
    with pytest.raises(rn.InputError, match="no gene expression, only 'Peaks'"):
        rn.create(tmp_path / "peaks.h5")


def test_cram_error_names_conversion(tmp_path):
    mdata = rn.create(peaks=write_text_file(tmp_path, "1\t1\t9\n"))
    with pytest.raises(rn.InputError, match="samtools view"):
        rn.pp.count_peaks(mdata, write_text_file(tmp_path, "CRAM\0", "reads.cram"))
