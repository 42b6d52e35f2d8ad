import { svelte } from '@sveltejs/vite-plugin-svelte';
import { defineConfig } from 'vite';

export default defineConfig({
  plugins: [svelte({ configFile: false })],
  logLevel: 'warn',
  // The content security policy allows no inlined font or script.
  build: { target: 'safari16', assetsInlineLimit: 0, modulePreload: false, reportCompressedSize: false },
});
