//! Gives a complete file its final name in the download directory. Only the current user can read it.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use tempfile::{NamedTempFile, TempPath};

fn create_directory(directory: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(directory)
}

/// Creates a file with a temporary name in `directory`. It is deleted unless it is passed to `rename_file`.
pub fn create_partial_file(directory: &Path) -> io::Result<NamedTempFile> {
    create_directory(directory)?;
    tempfile::Builder::new().prefix(".download-").suffix(".part").tempfile_in(directory)
}

/// Renames `source` to `name` in `directory`, adding ` (1)`, ` (2)` and so on if that exists.
pub fn rename_file(mut source: TempPath, directory: &Path, name: &str) -> io::Result<PathBuf> {
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let (mut path, mut copy_number) = (directory.join(name), 0);
    loop {
        let Err(failure) = source.persist_noclobber(&path) else { return Ok(path) };
        source = match failure.error.kind() {
            io::ErrorKind::AlreadyExists => {
                copy_number += 1;
                path = directory.join(format!("{stem} ({copy_number}){extension}"));
                failure.path
            }
            io::ErrorKind::CrossesDevices if failure.path.parent() != Some(&std::path::absolute(directory)?) => {
                let mut copy = create_partial_file(directory)?;
                io::copy(&mut File::open(&failure.path)?, copy.as_file_mut())?;
                copy.into_temp_path()
            }
            _ => return Err(failure.error),
        };
    }
}

/// Moves a file that the browser saved. It is copied only if `directory` is on another file system.
pub fn move_file(source: PathBuf, directory: &Path, name: &str) -> io::Result<PathBuf> {
    create_directory(directory)?;
    #[cfg(unix)]
    fs::set_permissions(&source, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    rename_file(TempPath::try_from_path(source)?, directory, name)
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn moves_files_to_unused_names_with_private_modes() {
        let root = tempfile::tempdir().unwrap();
        let (source, directory) = (root.path().join("source"), root.path().join("downloads"));
        for expected_name in ["rows.csv", "rows (1).csv"] {
            fs::write(&source, expected_name).unwrap();
            let inode = source.metadata().unwrap().ino();
            let path = move_file(source.clone(), &directory, "rows.csv").unwrap();
            assert_eq!(path, directory.join(expected_name));
            let metadata = path.metadata().unwrap();
            assert_eq!((metadata.ino(), metadata.mode() & 0o777, source.exists()), (inode, 0o600, false));
        }
        assert_eq!(directory.metadata().unwrap().mode() & 0o777, 0o700);
    }
}
