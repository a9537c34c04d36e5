"""The file formats of Kaldi and OpenFst."""
