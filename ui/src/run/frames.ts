// specta cannot type commands that return raw bytes, so the frame commands are declared here.

import { invoke } from '@tauri-apps/api/core';

import type { Style } from '../bindings';

export type Frame = HTMLImageElement;

/** Uses an `Image` because WebKitGTK leaks 4 KB each time a script reads a blob, as `createImageBitmap` does. */
async function decodeFrame(jpeg: ArrayBuffer | Uint8Array<ArrayBuffer>): Promise<Frame> {
  const frame = new Image();
  frame.src = URL.createObjectURL(new Blob([jpeg], { type: 'image/jpeg' }));
  await frame.decode().finally(() => URL.revokeObjectURL(frame.src));
  return frame;
}

/** Frees the decoded pixels. The garbage collector does not count their size, so it would free them too late. */
export const releaseFrame = (frame: Frame | undefined) => frame?.removeAttribute('src');

/** Returns the frame displayed at `ms` on the run's clock, or `undefined` if the run has no frames. */
export async function getFrameAt(runId: string, ms: number): Promise<Frame | undefined> {
  const jpeg = await invoke<ArrayBuffer>('read_frame', { runId, ms });
  return jpeg.byteLength > 0 ? decodeFrame(jpeg) : undefined;
}

export async function getVideoPreview(runId: string, style: Style, ms: number) {
  const bytes = await invoke<ArrayBuffer>('preview_video', { runId, style, ms });
  return { durationMs: new DataView(bytes).getUint32(0, true), frame: await decodeFrame(new Uint8Array(bytes, 4)) };
}

/**
 * Calls `onFrame` with a live run's frames until the returned function is called. Frames are pulled one at a time, so a
 * slow window skips frames and builds no backlog.
 */
export function subscribeToFrames(runId: string, onFrame: (frame: Frame, held: boolean) => void): () => void {
  let subscribed = true;
  const requestFrame = (lastHash?: number) => invoke<ArrayBuffer>('wait_for_frame', { runId, lastHash });
  async function pollFrames() {
    let next = requestFrame();
    for (let bytes = await next; subscribed && bytes.byteLength > 0; bytes = await next) {
      const header = new DataView(bytes);
      next = requestFrame(header.getUint32(0, true));
      const frame = await decodeFrame(new Uint8Array(bytes, 5));
      if (subscribed) onFrame(frame, header.getUint8(4) === 1);
      else releaseFrame(frame);
    }
  }
  void pollFrames();
  return () => (subscribed = false);
}

export function drawFrame(canvas: HTMLCanvasElement, frame: Frame, width: number) {
  const height = Math.round((frame.height * width) / frame.width);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext('2d', { alpha: false });
  if (context) {
    // Down to half size, the fastest filter still samples every source pixel.
    context.imageSmoothingQuality = width * 2 >= frame.width ? 'low' : 'medium';
    context.drawImage(frame, 0, 0, width, height);
  }
}
