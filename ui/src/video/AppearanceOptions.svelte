<script lang="ts">
  import { FolderOpen, Save } from 'lucide';

  import { commands } from '../bindings';
  import Button from '../components/Button.svelte';
  import Section from '../components/Section.svelte';
  import ToggleGroup from '../components/ToggleGroup.svelte';
  import { toasts } from '../state/toasts.svelte';
  import type { Preset, VideoOptions } from './options.svelte';

  const { options }: { options: VideoOptions } = $props();
  const PRESETS: { value: Preset; label: string }[] = [
    { value: 'demo', label: 'Demo' },
    { value: 'true_time', label: 'True time' },
  ];
  const CHECKBOXES = [
    ['captions', 'Captions'],
    ['clock', 'Clock'],
    ['cursor', 'Cursor and clicks'],
    ['panel', 'Probability panel'],
    ['backdrop', 'Backdrop'],
    ['cards', 'Title and end cards'],
    ['shorten_waits', 'Shorten waits'],
    ['whole_run', 'Unrecorded parts'],
  ] as const;
  const SLIDERS = [
    ['speed', 'Speed', 0.25, 4],
    ['pace', 'Pace', 0, 3],
    ['zoom', 'Zoom', 1, 2.5],
  ] as const;

  const { style } = $derived(options);
  const openStyle = async () => (options.style = (await commands.openStyle()) ?? style);
</script>

<Section title="Style">
  {#snippet actions()}
    <ToggleGroup label="Preset" options={PRESETS} bind:value={options.preset} />
    <Button iconOnly label="Open a style file" icon={FolderOpen} onclick={openStyle} />
    <Button
      iconOnly
      label="Save the style"
      icon={Save}
      onclick={async () => toasts.showSavedFile(await commands.saveStyle(style))}
    />
  {/snippet}
  <div class="checkboxes">
    {#each CHECKBOXES as [key, label] (key)}<label class="row">
        <input type="checkbox" bind:checked={style[key]} />{label}
      </label>{/each}
  </div>
  {#each SLIDERS as [key, label, min, max] (key)}
    <label class="row slider">
      <span>{label}</span><input class="grow" type="range" {min} {max} step="0.05" bind:value={style[key]} />
      <span class="numeric">{style[key].toFixed(2)}×</span>
    </label>
  {/each}
</Section>

<style>
  .checkboxes {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 4px;
    margin-top: 4px;
  }
  .slider span {
    width: 42px;
  }
</style>
