"""The workstation toolkit: learns a fabric style from good cloth and writes its bundle."""
