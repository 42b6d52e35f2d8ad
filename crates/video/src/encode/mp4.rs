//! Writes a non-fragmented MP4 with `moov` before `mdat`, so that it can play while it downloads.

use std::{
    fs::File,
    io::{self, Seek, Write},
    path::Path,
};

use mp4_atom::{
    Avc1, Avcc, Co64, Colr, Dinf, Dref, DrefEntry, Encode, FixedPoint, Ftyp, Hdlr, Mdhd, Mdia, Minf, Moov, Mvhd, Stbl,
    Stsc, StscEntry, Stsd, Stss, Stsz, StszSamples, Stts, SttsEntry, Tkhd, Trak, Url, Visual, Vmhd,
};

use super::{VideoFormat, VideoFrame, h264::H264Encoder};

const TIME_UNITS_PER_TICK: u32 = 512;
const MDAT_HEADER_LENGTH: u64 = 16;

struct SampleEntry {
    size: u32,
    tick_count: u32,
    is_keyframe: bool,
}

pub(super) fn write(
    frames: impl Iterator<Item = VideoFrame>,
    format: VideoFormat,
    file: &mut File,
    temporary_directory: &Path,
) -> io::Result<()> {
    let mut encoder = H264Encoder::new(format).map_err(io::Error::other)?;
    let mut sample_file = tempfile::tempfile_in(temporary_directory)?;
    let mut entries = Vec::new();
    for frame in frames {
        let sample = encoder.encode(&frame).map_err(io::Error::other)?;
        sample_file.write_all(&sample.bytes)?;
        entries.push(SampleEntry {
            size: sample.bytes.len() as u32,
            tick_count: frame.tick_count,
            is_keyframe: sample.is_keyframe,
        });
    }
    let build_header = |data_start| build_header(&encoder, format, &entries, data_start).map_err(io::Error::other);
    // The header contains offsets beyond its own end, but its length does not depend on their values.
    file.write_all(&build_header(build_header(0)?.len() as u64 + MDAT_HEADER_LENGTH)?)?;
    let length = sample_file.stream_position()? + MDAT_HEADER_LENGTH;
    file.write_all(&[&1_u32.to_be_bytes()[..], b"mdat", &length.to_be_bytes()].concat())?;
    sample_file.rewind()?;
    io::copy(&mut sample_file, file).map(drop)
}

fn build_header(
    encoder: &H264Encoder,
    format: VideoFormat,
    entries: &[SampleEntry],
    data_start: u64,
) -> mp4_atom::Result<Vec<u8>> {
    let timescale = format.fps * TIME_UNITS_PER_TICK;
    let duration = entries.iter().map(|entry| u64::from(entry.tick_count * TIME_UNITS_PER_TICK)).sum();
    let (width, height) = (FixedPoint::new(format.width, 0), FixedPoint::new(format.height, 0));
    let track = Trak {
        tkhd: Tkhd { track_id: 1, duration, enabled: true, in_movie: true, width, height, ..Tkhd::default() },
        mdia: Mdia {
            mdhd: Mdhd { timescale, duration, language: "und".into(), ..Mdhd::default() },
            hdlr: Hdlr { handler: b"vide".into(), name: "Video".into() },
            minf: Minf {
                vmhd: Some(Vmhd::default()),
                dinf: Dinf { dref: Dref { entries: vec![DrefEntry::Url(Url::default())] } },
                stbl: build_sample_table(build_sample_description(encoder, format)?, entries, data_start),
                ..Minf::default()
            },
        },
        ..Trak::default()
    };
    let mvhd = Mvhd { timescale, duration, rate: FixedPoint::new(1, 0), next_track_id: 2, ..Mvhd::default() };
    let compatible_brands = [b"isom", b"iso2", b"avc1", b"mp41"].map(Into::into).to_vec();
    let mut bytes = Vec::new();
    Ftyp { major_brand: b"isom".into(), minor_version: 512, compatible_brands }.encode(&mut bytes)?;
    Moov { mvhd, trak: vec![track], ..Moov::default() }.encode(&mut bytes)?;
    Ok(bytes)
}

fn build_sample_description(
    encoder: &H264Encoder,
    VideoFormat { width, height, .. }: VideoFormat,
) -> mp4_atom::Result<Avc1> {
    Ok(Avc1 {
        visual: Visual { data_reference_index: 1, width, height, ..Visual::default() },
        avcc: Avcc::new(&encoder.sequence_parameters, &encoder.picture_parameters)?,
        // Repeats the stream's color description, for players that read only the container's.
        colr: Some(Colr::Nclx {
            colour_primaries: 1,
            transfer_characteristics: 13,
            matrix_coefficients: 6,
            full_range_flag: false,
        }),
        ..Avc1::default()
    })
}

fn build_sample_table(codec: Avc1, entries: &[SampleEntry], data_start: u64) -> Stbl {
    let equal_duration_groups = entries.chunk_by(|a, b| a.tick_count == b.tick_count);
    let time_entries = equal_duration_groups.map(|group| SttsEntry {
        sample_count: group.len() as u32,
        sample_delta: group[0].tick_count * TIME_UNITS_PER_TICK,
    });
    let keyframe_numbers = (1..).zip(entries).filter(|(_, entry)| entry.is_keyframe).map(|(number, _)| number);
    let offsets = entries.iter().scan(data_start, |next_offset, entry| {
        Some(std::mem::replace(next_offset, *next_offset + u64::from(entry.size)))
    });
    Stbl {
        stsd: Stsd { codecs: vec![codec.into()] },
        stts: Stts { entries: time_entries.collect() },
        stss: Some(Stss { entries: keyframe_numbers.collect() }),
        stsc: Stsc { entries: vec![StscEntry { first_chunk: 1, samples_per_chunk: 1, sample_description_index: 1 }] },
        stsz: Stsz { samples: StszSamples::Different { sizes: entries.iter().map(|entry| entry.size).collect() } },
        co64: Some(Co64 { entries: offsets.collect() }),
        ..Stbl::default()
    }
}
