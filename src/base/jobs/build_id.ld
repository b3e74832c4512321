kernfit_build_id = ADDR(.note.gnu.build-id);
kernfit_build_id_end = kernfit_build_id + SIZEOF(.note.gnu.build-id);
