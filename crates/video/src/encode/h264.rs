//! An H.264 encoder that is configured for text.

use openh264::{
    Error, OpenH264API,
    encoder::{
        BitRate, Encoder, EncoderConfig, FrameRate, FrameType, MatrixCoefficients, QpRange, RateControlMode,
        TransferCharacteristics, VuiConfig,
    },
    formats::{RgbaSliceU8, YUVBuffer},
};

use super::{VideoFormat, VideoFrame};

/// In encoded frames, not seconds, so a static page has few keyframes. A seek decodes at most this many frames.
const KEYFRAME_INTERVAL: u32 = 60;
/// Produces no banding in flat colors.
const STATIC_QP: QpRange = QpRange::new(22, 24);
/// For sustained motion, where `STATIC_QP` spends most of its bytes on the frames' JPEG artifacts.
const MOTION_QP: QpRange = QpRange::new(30, 30);
/// In bytes per pixel. The thresholds are far apart, since each change of QP costs a keyframe.
const MOTION_THRESHOLD: f32 = 1.0 / 32.0;
const STATIC_THRESHOLD: f32 = 1.0 / 512.0;
const SPS_NAL_TYPE: u8 = 7;
const PPS_NAL_TYPE: u8 = 8;

pub(super) struct H264Encoder {
    encoder: Encoder,
    yuv_buffer: YUVBuffer,
    format: VideoFormat,
    /// An exponential moving average over the encoded frames.
    mean_bytes_per_pixel: f32,
    is_motion: bool,
    frames_since_keyframe: u32,
    pub sequence_parameters: Vec<u8>,
    pub picture_parameters: Vec<u8>,
}

pub(super) struct Sample {
    /// NAL units with length prefixes, as MP4 requires.
    pub bytes: Vec<u8>,
    pub is_keyframe: bool,
}

impl H264Encoder {
    pub fn new(format: VideoFormat) -> Result<Self, Error> {
        Ok(Self {
            encoder: create_encoder(format, false)?,
            yuv_buffer: YUVBuffer::new(format.width.into(), format.height.into()),
            format,
            mean_bytes_per_pixel: 0.0,
            is_motion: false,
            frames_since_keyframe: 0,
            sequence_parameters: Vec::new(),
            picture_parameters: Vec::new(),
        })
    }

    pub fn encode(&mut self, frame: &VideoFrame) -> Result<Sample, Error> {
        let (width, height) = (self.format.width.into(), self.format.height.into());
        self.yuv_buffer.read_rgba8(RgbaSliceU8::new(frame.pixmap.data(), (width, height)));
        let is_motion = self.mean_bytes_per_pixel > if self.is_motion { STATIC_THRESHOLD } else { MOTION_THRESHOLD };
        // A new encoder starts with an IDR frame, whose `idr_pic_id` must differ from that of an IDR frame just before
        // it.
        if is_motion != self.is_motion && self.frames_since_keyframe > 1 {
            (self.encoder, self.is_motion) = (create_encoder(self.format, is_motion)?, is_motion);
        } else if self.frames_since_keyframe >= KEYFRAME_INTERVAL {
            self.encoder.force_intra_frame();
        }
        let encoded = self.encoder.encode(&self.yuv_buffer)?;
        let mut sample = Sample { bytes: Vec::new(), is_keyframe: encoded.frame_type() == FrameType::IDR };
        self.frames_since_keyframe = if sample.is_keyframe { 1 } else { self.frames_since_keyframe + 1 };
        for layer in (0..encoded.num_layers()).filter_map(|index| encoded.layer(index)) {
            for unit in (0..layer.nal_count()).filter_map(|index| layer.nal_unit(index)) {
                // Strip the Annex B start code: zero bytes, then 1.
                let unit = &unit[unit.iter().position(|byte| *byte == 1).map_or(0, |index| index + 1)..];
                match unit.first().map(|header| header & 0x1f) {
                    Some(SPS_NAL_TYPE) => self.sequence_parameters = unit.to_vec(),
                    Some(PPS_NAL_TYPE) => self.picture_parameters = unit.to_vec(),
                    _ => sample.bytes.extend([&(unit.len() as u32).to_be_bytes(), unit].concat()),
                }
            }
        }
        // Capped, so that a single page change is not classified as motion.
        let bytes_per_pixel = (sample.bytes.len() as f32 / (width * height) as f32).min(2.0 * MOTION_THRESHOLD);
        self.mean_bytes_per_pixel += (bytes_per_pixel - self.mean_bytes_per_pixel) / 8.0;
        Ok(sample)
    }
}

fn create_encoder(VideoFormat { width, height, fps }: VideoFormat, is_motion: bool) -> Result<Encoder, Error> {
    // Browser pixels are sRGB, and openh264 converts them with the BT.601 matrix.
    let colors = VuiConfig::bt709()
        .transfer_characteristics(TransferCharacteristics::Srgb)
        .matrix_coefficients(MatrixCoefficients::Smpte170M);
    let config = EncoderConfig::new()
        .skip_frames(false)
        .bitrate(BitRate::from_bps((u32::from(width) * u32::from(height) / 4 * fps).max(500_000)))
        .max_frame_rate(FrameRate::from_hz(fps as f32))
        // Only this mode keeps a constant quality, so that moving text stays sharp.
        .rate_control_mode(RateControlMode::Bufferbased)
        .qp(if is_motion { MOTION_QP } else { STATIC_QP })
        // Both options treat small changes as sensor noise, which leaves residue of earlier text.
        .adaptive_quantization(false)
        .background_detection(false)
        // With more threads, the output bytes would depend on the machine.
        .num_threads(1)
        .vui(colors);
    Encoder::with_api_config(OpenH264API::from_source(), config)
}

#[cfg(test)]
mod tests {
    use tiny_skia::{IntSize, Pixmap};

    use super::*;

    #[test]
    fn lowers_quality_only_for_sustained_motion_with_same_parameter_sets() {
        let mut encoder = H264Encoder::new(VideoFormat { width: 320, height: 240, fps: 30 }).unwrap();
        let mut qualities = Vec::new();
        for seed in [1; 10].into_iter().chain(2..14).chain([0; 45]) {
            let get_gray =
                |index: u32| 100 + ((index * seed).wrapping_mul(index).wrapping_mul(0x9e37_79b9) >> 27) as u8;
            let pixels =
                (0..320 * 240).flat_map(|index| [get_gray(index), get_gray(index), get_gray(index), 255]).collect();
            let pixmap = Pixmap::from_vec(pixels, IntSize::from_wh(320, 240).unwrap()).unwrap();
            encoder.encode(&VideoFrame { pixmap, tick_count: 1 }).unwrap();
            qualities.push((
                encoder.is_motion,
                encoder.sequence_parameters.clone(),
                encoder.picture_parameters.clone(),
            ));
        }
        assert!(qualities[..10].iter().all(|(is_motion, ..)| !is_motion));
        qualities.dedup();
        let parameters =
            |is_motion| (is_motion, encoder.sequence_parameters.clone(), encoder.picture_parameters.clone());
        assert_eq!(qualities, [false, true, false].map(parameters));
    }
}
