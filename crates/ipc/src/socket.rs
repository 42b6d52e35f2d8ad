//! The local socket, which only the current user can open.

use std::path::{Path, PathBuf};

pub(crate) use platform::{Listener, Stream, connect, create_link};

const PATH_VARIABLE: &str = "PILOTHOUSE_DESK";
const RELATIVE_PATH: &str = "pilothouse/desk/socket";

/// The path that the server listens at: `PILOTHOUSE_DESK`, or a default in the user's runtime directory.
pub fn get_socket_path() -> PathBuf {
    std::env::var_os(PATH_VARIABLE).map(PathBuf::from).unwrap_or_else(|| match dirs::runtime_dir() {
        Some(directory) => directory.join(RELATIVE_PATH),
        None => get_fallback_path(&dirs::data_local_dir().unwrap_or_default(), platform::get_login_directory()),
    })
}

/// The path for a process without `XDG_RUNTIME_DIR`, such as a server that an MCP client started.
fn get_fallback_path(data_directory: &Path, login_directory: Option<PathBuf>) -> PathBuf {
    let data_path = data_directory.join(RELATIVE_PATH);
    match login_directory.filter(|directory| directory.is_dir()) {
        Some(directory) if data_path.symlink_metadata().is_err() => directory.join(RELATIVE_PATH),
        _ => data_path,
    }
}

/// The path that a process finds with `HOME` alone. `None` if the server's own path does not depend on more.
pub(crate) fn get_link_path() -> Option<PathBuf> {
    dirs::runtime_dir().filter(|_| std::env::var_os(PATH_VARIABLE).is_none())?;
    Some(dirs::home_dir()?.join(".local/share").join(RELATIVE_PATH))
}

#[cfg(unix)]
mod platform {
    use std::{
        fs::{self, DirBuilder, Permissions},
        io,
        os::unix::fs::{DirBuilderExt, FileTypeExt, PermissionsExt, symlink},
        path::{Path, PathBuf},
    };

    use tokio::net::UnixListener;
    pub use tokio::net::UnixStream as Stream;

    pub struct Listener(UnixListener);

    impl Listener {
        pub async fn bind(path: &Path) -> io::Result<Self> {
            prepare_path(path).await?;
            let listener = UnixListener::bind(path)?;
            fs::set_permissions(path, Permissions::from_mode(0o600))?;
            Ok(Self(listener))
        }

        pub async fn accept(&mut self) -> io::Result<Stream> {
            loop {
                if let Ok(stream) = require_same_user(self.0.accept().await?.0) {
                    return Ok(stream);
                }
            }
        }
    }

    /// Makes `link_path` a symbolic link to `socket_path`. Fails if it already leads to a listening socket.
    pub async fn create_link(socket_path: &Path, link_path: &Path) -> io::Result<()> {
        prepare_path(link_path).await?;
        symlink(socket_path, link_path)
    }

    /// Creates the parent of `path`, and removes a socket or a link that an earlier server left there.
    async fn prepare_path(path: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(path))?;
        let file_type = fs::symlink_metadata(path).map(|metadata| metadata.file_type());
        let is_endpoint = file_type.is_ok_and(|file_type| file_type.is_socket() || file_type.is_symlink());
        if is_endpoint && Stream::connect(path).await.is_err() {
            fs::remove_file(path)?;
        }
        Ok(())
    }

    /// The runtime directory that systemd and elogind create at login.
    pub fn get_login_directory() -> Option<PathBuf> {
        cfg!(target_os = "linux").then(|| format!("/run/user/{}", rustix::process::getuid().as_raw()).into())
    }

    pub async fn connect(path: &Path) -> io::Result<Stream> {
        require_same_user(Stream::connect(path).await?)
    }

    fn require_same_user(stream: Stream) -> io::Result<Stream> {
        let own_uid = Stream::pair()?.0.peer_cred()?.uid();
        let peer_uid = stream.peer_cred()?.uid();
        if peer_uid != own_uid {
            return Err(io::Error::other(format!("the peer has user ID {peer_uid}, expected {own_uid}")));
        }
        Ok(stream)
    }
}

/// Unsupported, because a named pipe's default permissions give other users access.
#[cfg(not(unix))]
mod platform {
    use std::{
        io,
        path::{Path, PathBuf},
    };

    pub use tokio::io::DuplexStream as Stream;

    pub enum Listener {}

    impl Listener {
        pub async fn bind(_: &Path) -> io::Result<Self> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub async fn accept(&mut self) -> io::Result<Stream> {
            match *self {}
        }
    }

    pub async fn create_link(_: &Path, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn get_login_directory() -> Option<PathBuf> {
        None
    }

    pub async fn connect(_: &Path) -> io::Result<Stream> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn fallback_path_is_link_or_else_in_login_directory() {
        let [data, login, runtime] = [(); 3].map(|()| tempfile::tempdir().unwrap());
        let (link_path, socket_path) = (data.path().join(RELATIVE_PATH), runtime.path().join(RELATIVE_PATH));
        let get_path = |login_directory: &Path| get_fallback_path(data.path(), Some(login_directory.to_owned()));
        assert_eq!(get_path(login.path()), login.path().join(RELATIVE_PATH));
        assert_eq!(get_path(&login.path().join("absent")), link_path);

        let _listener = Listener::bind(&socket_path).await.unwrap();
        create_link(&socket_path, &link_path).await.unwrap();
        assert_eq!(get_path(login.path()), link_path);
        connect(&link_path).await.unwrap();
    }

    #[tokio::test]
    async fn replaces_link_only_if_it_is_stale() {
        let directory = tempfile::tempdir().unwrap();
        let [first_path, second_path, link_path] = ["first", "second", "link"].map(|name| directory.path().join(name));
        let first_listener = Listener::bind(&first_path).await.unwrap();
        let _second_listener = Listener::bind(&second_path).await.unwrap();
        create_link(&first_path, &link_path).await.unwrap();
        assert!(create_link(&second_path, &link_path).await.is_err());
        drop(first_listener);
        create_link(&second_path, &link_path).await.unwrap();
        assert_eq!(link_path.read_link().unwrap(), second_path);
    }
}
