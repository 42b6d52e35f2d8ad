// Seeks backward through ./video.mp4, whose page turns from red to blue.
import { readFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';

test('seeking shows the expected colors', async ({ page }) => {
  const source = `data:video/mp4;base64,${readFileSync('video.mp4', 'base64')}`;
  const colors = await page.evaluate(async (src) => {
    const video = Object.assign(globalThis.document.createElement('video'), { src });
    await new Promise((onloadeddata, onerror) => Object.assign(video, { onloadeddata, onerror }));
    const context = new globalThis.OffscreenCanvas(1280, 800).getContext('2d');
    // `seeked` can fire before the first frame is decoded, and until then the video draws nothing.
    async function readCenterPixel() {
      await new Promise(globalThis.requestAnimationFrame);
      context.drawImage(video, 0, 0);
      const pixel = [...context.getImageData(640, 400, 1, 1).data];
      return pixel[3] ? pixel : readCenterPixel();
    }
    const pixels = [];
    for (let step = 19; step > 0; step--) {
      await new Promise((onseeked) => Object.assign(video, { onseeked, currentTime: (video.duration * step) / 20 }));
      pixels.push(await readCenterPixel());
    }
    return pixels;
  }, source);
  const isCloseTo = (expected) => (color) => expected.every((value, channel) => Math.abs(value - color[channel]) <= 6);
  expect(colors.findIndex(isCloseTo([40, 80, 220])), String(colors)).toBe(0);
  expect(colors.findIndex(isCloseTo([220, 40, 40])), String(colors)).toBeGreaterThan(0);
});
