<script lang="ts">
  import { Clapperboard, FolderOpen, GitCompareArrows, Share } from 'lucide';

  import { type ExportFormat, commands } from '../bindings';
  import Button from '../components/Button.svelte';
  import Popover from '../components/Popover.svelte';
  import type { Run } from '../run/run.svelte';
  import { toasts } from '../state/toasts.svelte';
  import { view } from '../state/view.svelte';

  const { run }: { run: Run } = $props();
  const FORMATS: { format: ExportFormat; label: string; description: string }[] = [
    { format: 'task', label: 'Task of exact steps', description: 'Replays with no model call' },
    { format: 'playwright', label: 'Playwright test', description: 'The same steps as TypeScript' },
    { format: 'html', label: 'HTML report', description: 'One redacted file to attach to a bug' },
  ];

  async function exportRun(format: ExportFormat) {
    view.popover = undefined;
    toasts.showSavedFile(await commands.exportRun(run.id, format));
  }
</script>

<Button
  iconOnly
  label="Compare with another run"
  icon={GitCompareArrows}
  onclick={() => Object.assign(view, { page: 'history', checkedRunIds: [run.id] })}
/>
<Button iconOnly label="Show the run directory" icon={FolderOpen} onclick={() => commands.showFile(run.id)} />
<Button
  variant="quiet"
  label="Video"
  title="Make a video of the run"
  icon={Clapperboard}
  onclick={() => (view.page = 'video')}
/>
<Popover label="Export" icon={Share} width={270}>
  <div>
    {#each FORMATS as { format, label, description } (format)}
      <button type="button" onclick={() => exportRun(format)}>
        <strong>{label}</strong>
        <span class="muted small">{description}</span>
      </button>
    {/each}
  </div>
</Popover>

<style>
  div {
    margin: -6px;
  }
  button {
    display: grid;
    width: 100%;
    padding: 6px 8px;
    border-radius: var(--radius);
  }
  button:hover {
    background: var(--hover);
  }
</style>
