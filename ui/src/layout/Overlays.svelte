<script lang="ts">
  import { X } from 'lucide';

  import { commands } from '../bindings';
  import Button from '../components/Button.svelte';
  import Dialog from '../components/Dialog.svelte';
  import StatusIcon from '../components/StatusIcon.svelte';
  import { confirmation } from '../state/confirmation.svelte';
  import { SHORTCUTS } from '../state/shortcuts';
  import { toasts } from '../state/toasts.svelte';
  import { view } from '../state/view.svelte';

  const closeShortcuts = () => (view.showShortcuts = false);
</script>

<div class="stack toasts" role="log" aria-label="Messages">
  {#each toasts.items as toast (toast)}
    {const { path } = $derived(toast)}
    <div class="card row toast">
      <StatusIcon tone={toast.tone} />
      <p class="grow" title={path}>{toast.text}</p>
      {#if path}<Button label="Open" onclick={() => commands.showFile(path)} />{/if}
      <Button iconOnly label="Dismiss" icon={X} onclick={() => toasts.dismiss(toast)} />
    </div>
  {/each}
</div>

{#if confirmation.request}
  {const { title, text, confirmLabel, respond } = $derived(confirmation.request)}
  <Dialog {title} onclose={() => respond(false)}>
    <p>{text}</p>
    {#snippet buttons()}
      <Button label="Cancel" onclick={() => respond(false)} />
      <Button variant="danger" label={confirmLabel} onclick={() => respond(true)} />
    {/snippet}
  </Dialog>
{/if}

{#if view.showShortcuts}
  <Dialog title="Keyboard shortcuts" width={860} onclose={closeShortcuts}>
    <div class="groups">
      {#each Object.entries(SHORTCUTS) as [group, shortcuts] (group)}
        <div class="stack">
          <h3 class="caption">{group}</h3>
          {#each shortcuts as { keys, description } (keys)}<p class="row">
              <span class="grow">{description}</span><kbd>{keys}</kbd>
            </p>{/each}
        </div>
      {/each}
    </div>
    <p class="muted small">Tab reaches every control, and the arrow keys move within a list. No shortcut approves.</p>
    {#snippet buttons()}<Button label="Close" onclick={closeShortcuts} />{/snippet}
  </Dialog>
{/if}

<style>
  .toasts {
    position: fixed;
    z-index: 20;
    right: 12px;
    bottom: 12px;
    width: 316px;
  }
  .toast {
    padding: 6px 6px 6px 12px;
    border-color: var(--border-strong);
    box-shadow: var(--shadow);
    font-size: 12px;
  }
  .groups {
    display: grid;
    grid-template-columns: repeat(3, 1fr);
    gap: 32px;
  }
</style>
