<script lang="ts">
  import { Crop } from 'lucide';

  import Button from '../components/Button.svelte';
  import Field from '../components/Field.svelte';
  import Section from '../components/Section.svelte';
  import type { VideoOptions } from './options.svelte';

  const { options, ondraw }: { options: VideoOptions; ondraw: () => void } = $props();
  const { style } = $derived(options);
  const toMs = (seconds: number | null) => (seconds === null ? null : Math.max(0, Math.round(seconds * 1000)));
</script>

<Section title="Size and trim">
  {#snippet actions()}
    {#if style.crop}<Button variant="quiet" label="Clear the crop" onclick={() => (style.crop = null)} />{/if}
    <Button iconOnly label="Draw the crop" icon={Crop} onclick={ondraw} />
  {/snippet}
  <div class="row">
    <Field label="Width"><input type="number" placeholder="auto" bind:value={style.width} /></Field>
    <Field label="Height"><input type="number" placeholder="auto" bind:value={style.height} /></Field>
    <Field label="Frame rate">
      <input type="number" bind:value={() => style.fps, (fps) => (style.fps = fps ?? style.fps)} />
    </Field>
  </div>
  <div class="row">
    <Field label="From second">
      <input
        type="number"
        min="0"
        step="0.1"
        placeholder="start"
        bind:value={() => style.trim_start_ms / 1000 || null, (from) => (style.trim_start_ms = toMs(from) ?? 0)}
      />
    </Field>
    <Field label="To second">
      <input
        type="number"
        min="0"
        step="0.1"
        placeholder="end"
        bind:value={() => style.trim_end_ms && style.trim_end_ms / 1000, (to) => (style.trim_end_ms = toMs(to))}
      />
    </Field>
  </div>
</Section>
