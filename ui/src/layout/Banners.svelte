<!-- Banners for errors, blanket authorization, read-only mode, and the task's confirmed steps, secrets and uploads. -->
<script lang="ts">
  import { CircleX, FileKey, Lock, ShieldOff, X } from 'lucide';

  import Button from '../components/Button.svelte';
  import Icon from '../components/Icon.svelte';
  import { app } from '../state/app.svelte';
  import { launcher } from '../state/launcher.svelte';

  const privileges = $derived.by(() => {
    const { approvals, secrets, uploads } = app.draft.privileges;
    const groups = {
      'Approves by itself': approvals,
      [secrets.length === 1 ? 'Types the secret' : 'Types the secrets']: secrets,
      Uploads: uploads,
    };
    return Object.entries(groups).filter(([, items]) => items.length > 0);
  });
</script>

{#if app.error}
  <div class="notice error row" role="alert">
    <Icon icon={CircleX} />
    <p class="grow error-message">{app.error}</p>
    <Button iconOnly label="Dismiss" icon={X} onclick={() => (app.error = undefined)} />
  </div>
{/if}
{#if app.liveRun ? app.liveRun.start?.is_authorized : launcher.authorize}
  <div class="notice warning row" role="status">
    <Icon icon={ShieldOff} />
    <p>
      <strong>Everything is authorized.</strong> For one run, it may pay, order, delete, send and publish without asking.
    </p>
  </div>
{/if}
{#if !app.liveRun && launcher.readOnly}
  <div class="notice accent row" role="status">
    <Icon icon={Lock} />
    <p class="grow">
      <strong>New runs are read-only.</strong> They can sign in, search and read. Every other write is blocked.
    </p>
    <Button iconOnly label="Turn read-only off" icon={X} onclick={() => (launcher.readOnly = false)} />
  </div>
{/if}
{#if !app.liveRun && privileges.length > 0}
  <section
    class={['notice row', { warning: app.draft.privileges.approvals.length + app.draft.privileges.uploads.length > 0 }]}
    aria-label="What this task carries"
  >
    <Icon icon={FileKey} />
    <ul class="row wrap">
      {#each privileges as [label, items] (label)}<li><strong>{label}:</strong> {items.join(', ')}</li>{/each}
    </ul>
  </section>
{/if}

<style>
  .notice {
    flex: none;
    min-height: 32px;
    padding-block: 2px;
    border-bottom: 1px solid var(--border);
    border-radius: 0;
    font-size: 12px;
  }
  .error-message {
    max-height: 9em;
    overflow: hidden;
    white-space: pre-wrap;
  }
  ul {
    gap: 0 20px;
  }
</style>
