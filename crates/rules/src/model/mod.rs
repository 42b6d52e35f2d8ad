//! Sentence embeddings from all-MiniLM-L6-v2, run in this process.

mod files;
mod wordpiece;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rayon::prelude::*;
use rten::{ModelOptions, Value};
use wordpiece::WordPiece;

/// About 6 MB of vectors.
const MAX_CACHE_ENTRY_COUNT: usize = 4096;
/// Small enough that one page's labels fill every core, and that one inference uses little memory.
const BATCH_SIZE: usize = 16;

type Vector = Arc<[f32]>;

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("the download failed: {0}")]
    Download(#[from] reqwest::Error),
    #[error("the SHA-256 of the downloaded {0} differs from the pinned hash")]
    HashMismatch(&'static str),
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Load(#[from] rten::LoadError),
}

/// The model's directory, and the `Embedder`, which is loaded on first use.
pub struct EmbeddingModel {
    directory: PathBuf,
    /// Whether the user chose `directory`, in which case nothing is downloaded to it.
    is_user_directory: bool,
    download_result: tokio::sync::OnceCell<Result<(), ModelError>>,
    embedder: OnceLock<Result<Embedder, ModelError>>,
}

impl EmbeddingModel {
    pub fn new(directory: Option<PathBuf>) -> Self {
        let configured = directory.or_else(|| std::env::var_os("PILOTHOUSE_MODEL_DIR").map(PathBuf::from));
        let cache = || dirs::cache_dir().unwrap_or_else(std::env::temp_dir).join("pilothouse/all-MiniLM-L6-v2");
        Self {
            is_user_directory: configured.is_some(),
            directory: configured.unwrap_or_else(cache),
            download_result: Default::default(),
            embedder: OnceLock::new(),
        }
    }

    pub async fn download(&self, on_progress: impl Fn(u64, u64) + Send + Sync) {
        if !self.is_user_directory {
            let download =
                || async { files::download(&files::Hub::from_environment(), &self.directory, on_progress).await };
            self.download_result.get_or_init(download).await;
        }
    }

    pub fn get_embedder(&self) -> Option<&Embedder> {
        // Missing files are checked again on each call, because a download may be in progress.
        self.is_present().then(|| self.embedder.get_or_init(|| Embedder::load(&self.directory)).as_ref().ok())?
    }

    /// A note that says why the model is unavailable and how to supply it, or `None` if it is available.
    pub fn get_load_error(&self) -> Option<String> {
        let cause = match (self.download_result.get(), self.embedder.get()) {
            (_, Some(Err(error))) => error.to_string(),
            _ if self.is_present() => return None,
            (Some(Err(error)), _) => error.to_string(),
            _ => "its files are missing".to_owned(),
        };
        Some(format!(
            "The embedding model in {} is not available ({cause}), so controls are matched by words only. \
             Set PILOTHOUSE_MODEL_DIR to a directory that contains model_quantized.onnx and vocab.txt \
             of Xenova/all-MiniLM-L6-v2.",
            self.directory.display()
        ))
    }

    fn is_present(&self) -> bool {
        [files::WEIGHTS_FILE, files::VOCABULARY_FILE].iter().all(|file| file.get_local_path(&self.directory).exists())
    }
}

pub struct Embedder {
    network: rten::Model,
    tokenizer: WordPiece,
    cache: Mutex<HashMap<String, Vector>>,
}

impl Embedder {
    fn load(directory: &Path) -> Result<Self, ModelError> {
        Ok(Self {
            network: ModelOptions::with_all_ops()
                .prepack_weights(true)
                .load_file(files::WEIGHTS_FILE.get_local_path(directory))?,
            tokenizer: WordPiece::new(&std::fs::read_to_string(files::VOCABULARY_FILE.get_local_path(directory))?),
            cache: Mutex::default(),
        })
    }

    /// The cosine similarity between `query` and each of `texts`. Embeddings are cached.
    pub fn get_similarities(&self, query: &str, texts: &[&str]) -> Option<Vec<f32>> {
        let mut cache = self.cache.lock();
        if cache.len() > MAX_CACHE_ENTRY_COUNT {
            cache.clear();
        }
        let uncached: BTreeSet<&str> =
            texts.iter().copied().chain([query]).filter(|it| !cache.contains_key(*it)).collect();
        // Texts with the same token count are batched together, so that no padding is needed.
        let mut by_length: BTreeMap<usize, Vec<(&str, Vec<i32>)>> = BTreeMap::new();
        for text in uncached {
            let token_ids = self.tokenizer.encode(text);
            by_length.entry(token_ids.len()).or_default().push((text, token_ids));
        }
        let batches: Vec<_> = by_length.values().flat_map(|texts| texts.chunks(BATCH_SIZE)).collect();
        let embed = |batch: &&[(&str, Vec<i32>)]| {
            let token_ids = batch.iter().flat_map(|(_, token_ids)| token_ids).copied().collect();
            self.run(batch.len(), token_ids).inspect_err(|error| tracing::warn!(%error, "embedding failed")).ok()
        };
        // Matrices this small do not parallelize well, so each core runs a separate batch.
        let vectors: Option<Vec<_>> = rten::thread_pool().run(|| batches.par_iter().map(embed).collect());
        let embedded = batches.into_iter().flatten().map(|(text, _)| (*text).to_owned());
        cache.extend(embedded.zip(vectors?.into_iter().flatten()));
        Some(texts.iter().map(|text| dot_product(&cache[query], &cache[*text])).collect())
    }

    fn run(&self, row_count: usize, token_ids: Vec<i32>) -> Result<Vec<Vector>, Box<dyn std::error::Error>> {
        let token_count = token_ids.len();
        let mut inputs = Vec::new();
        for (name, data) in [
            ("input_ids", token_ids),
            ("attention_mask", vec![1; token_count]),
            ("token_type_ids", vec![0; token_count]),
        ] {
            inputs.push((
                self.network.node_id(name)?,
                Value::from_shape([row_count, token_count / row_count], data)?.into(),
            ));
        }
        let mut outputs = self.network.run(inputs, &[self.network.node_id("last_hidden_state")?], None)?;
        let ([_, length, width], states) = outputs.remove(0).into_shape_vec::<f32, 3>()?;
        Ok(states.chunks(length * width).map(|text| compute_normalized_mean(text, width)).collect())
    }
}

fn compute_normalized_mean(states: &[f32], width: usize) -> Vector {
    let sum: Vec<f32> = (0..width).map(|column| states[column..].iter().step_by(width).sum()).collect();
    let norm = dot_product(&sum, &sum).sqrt();
    sum.iter().map(|value| value / norm).collect()
}

fn dot_product(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
