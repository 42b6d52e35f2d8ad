//! The embedding model's files, and their download.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::ModelError;

const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
/// The commit that has the pinned hashes. A branch could move.
const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(15);

/// Hugging Face or a mirror, and the cache of its official clients, which is only read.
pub struct Hub {
    url: String,
    cache_directory: Option<PathBuf>,
}

impl Hub {
    /// Reads the variables of the official clients.
    pub fn from_environment() -> Self {
        let read_variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let get_default_home = || Some(dirs::home_dir()?.join(".cache/huggingface"));
        let get_default_cache =
            || Some(read_variable("HF_HOME").map(PathBuf::from).or_else(get_default_home)?.join("hub"));
        Self {
            url: read_variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into()),
            cache_directory: read_variable("HF_HUB_CACHE").map(PathBuf::from).or_else(get_default_cache),
        }
    }
}

pub struct ModelFile {
    /// The path in `REPOSITORY`. The local file has the last component as its name.
    path: &'static str,
    byte_count: u64,
    sha256: &'static str,
}

pub const WEIGHTS_FILE: ModelFile = ModelFile {
    path: "onnx/model_quantized.onnx",
    byte_count: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
pub const VOCABULARY_FILE: ModelFile = ModelFile {
    path: "vocab.txt",
    byte_count: 231_508,
    sha256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
};

impl ModelFile {
    pub fn get_local_path(&self, directory: &Path) -> PathBuf {
        directory.join(self.path.rsplit('/').next().unwrap_or(self.path))
    }

    /// The content of this file in the cache of `hub`, if its hash matches.
    fn read_cached(&self, hub: &Hub) -> Option<Vec<u8>> {
        let path = format!("models--{}/snapshots/{REVISION}/{}", REPOSITORY.replace('/', "--"), self.path);
        let content = std::fs::read(hub.cache_directory.as_ref()?.join(path)).ok()?;
        (hex::encode(Sha256::digest(&content)) == self.sha256).then_some(content)
    }

    async fn download(&self, hub: &Hub, directory: &Path, on_progress: impl Fn(u64)) -> Result<(), ModelError> {
        std::fs::create_dir_all(directory)?;
        // The file is renamed only after its hash is verified, so a file that exists needs no check later.
        let mut temp_file = tempfile::NamedTempFile::new_in(directory)?;
        match self.read_cached(hub) {
            Some(content) => temp_file.write_all(&content)?,
            None => self.fetch_into(hub, temp_file.as_file_mut(), on_progress).await?,
        }
        temp_file.persist(self.get_local_path(directory)).map_err(|error| error.error)?;
        Ok(())
    }

    async fn fetch_into(&self, hub: &Hub, file: &mut File, on_progress: impl Fn(u64)) -> Result<(), ModelError> {
        let client =
            reqwest::Client::builder().connect_timeout(DOWNLOAD_TIMEOUT).read_timeout(DOWNLOAD_TIMEOUT).build()?;
        let url = format!("{}/{REPOSITORY}/resolve/{REVISION}/{}", hub.url.trim_end_matches('/'), self.path);
        let mut response = client.get(url).send().await?.error_for_status()?;
        let (mut hash, mut received_bytes) = (Sha256::new(), 0);
        while received_bytes <= self.byte_count
            && let Some(chunk) = response.chunk().await?
        {
            hash.update(&chunk);
            file.write_all(&chunk)?;
            received_bytes += chunk.len() as u64;
            on_progress(received_bytes);
        }
        if hex::encode(hash.finalize()) != self.sha256 {
            return Err(ModelError::HashMismatch(self.path));
        }
        Ok(())
    }
}

/// Downloads the files that `directory` lacks. `on_progress` receives the received and total byte counts.
pub async fn download(hub: &Hub, directory: &Path, on_progress: impl Fn(u64, u64)) -> Result<(), ModelError> {
    let missing: Vec<ModelFile> =
        [VOCABULARY_FILE, WEIGHTS_FILE].into_iter().filter(|file| !file.get_local_path(directory).exists()).collect();
    let total_bytes = missing.iter().map(|file| file.byte_count).sum();
    let mut completed_bytes = 0;
    for file in missing {
        let on_progress = &on_progress;
        file.download(hub, directory, move |received_bytes| on_progress(completed_bytes + received_bytes, total_bytes))
            .await?;
        completed_bytes += file.byte_count;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn discards_file_with_mismatched_hash() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let hub = Hub { url: format!("http://{}", listener.local_addr().unwrap()), cache_directory: None };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(async || "not the model")).into_future());
        let directory = tempfile::tempdir().unwrap();
        let result = download(&hub, directory.path(), |_, _| {}).await;
        assert!(matches!(result, Err(ModelError::HashMismatch(_))), "{result:?}");
        assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 0);
    }

    #[tokio::test]
    async fn downloads_pinned_revision_unless_hub_cache_has_it() {
        let sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        let file = ModelFile { path: "abc.txt", byte_count: 3, sha256 };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/", listener.local_addr().unwrap());
        let route = format!("/{REPOSITORY}/resolve/{REVISION}/abc.txt");
        let router = axum::Router::new().route(&route, axum::routing::get(async || "abc"));
        tokio::spawn(axum::serve(listener, router).into_future());
        // The second mirror has no such route, so the file can only come from the cache.
        for (cached_content, url) in [("corrupt", url.clone()), ("abc", format!("{url}empty"))] {
            let directory = tempfile::tempdir().unwrap();
            let snapshot = directory.path().join("models--Xenova--all-MiniLM-L6-v2/snapshots").join(REVISION);
            std::fs::create_dir_all(&snapshot).unwrap();
            std::fs::write(snapshot.join("abc.txt"), cached_content).unwrap();
            let hub = Hub { url, cache_directory: Some(directory.path().to_owned()) };
            file.download(&hub, directory.path(), |_| {}).await.unwrap();
            assert_eq!(std::fs::read(file.get_local_path(directory.path())).unwrap(), b"abc");
        }
    }
}
