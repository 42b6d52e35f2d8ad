<script lang="ts">
  import { FolderOpen, History, Keyboard, Pencil, Play, Plus, Settings, ShieldCheck, X } from 'lucide';

  import logo from '../../../icons/icon.svg';
  import Button from '../components/Button.svelte';
  import Icon from '../components/Icon.svelte';
  import StatusIcon from '../components/StatusIcon.svelte';
  import { pluralize } from '../format';
  import QueueItem from '../prompts/QueueItem.svelte';
  import { app } from '../state/app.svelte';
  import { openFile } from '../state/files';
  import { launcher } from '../state/launcher.svelte';
  import { view } from '../state/view.svelte';

  const PAGES = [
    { page: 'history', label: 'History', icon: History },
    { page: 'approvals', label: 'Approvals', icon: ShieldCheck },
    { page: 'settings', label: 'Settings', icon: Settings },
  ] as const;
  const hasDraft = $derived(!app.newDraft.isEmpty || app.newDraft.hasUnsavedChanges);
</script>

<nav aria-label="Runs and pages">
  <div class="row tight header brand">
    <img src={logo} alt="" width="22" height="22" />
    <strong class="grow">Pilothouse</strong>
    <Button iconOnly label="Open a task or a run" icon={FolderOpen} onclick={openFile} />
    <Button iconOnly label="New task" icon={Plus} onclick={() => app.createTask()} />
  </div>
  <div class="scroll grow">
    {#if app.promptQueue.length > 0}
      <h2 class="caption">Waiting for you · {app.promptQueue.length}</h2>
      <ul aria-label="Waiting for you">
        {#each app.promptQueue as run (run.id)}
          {#if run.prompt}<li><QueueItem {run} prompt={run.prompt} /></li>{/if}
        {/each}
      </ul>
    {/if}
    <h2 class="caption">Runs</h2>
    <ul aria-label="Runs">
      {#if hasDraft}
        <li>
          <button
            type="button"
            class="list-row"
            aria-current={!app.run && view.page === 'run'}
            onclick={() => app.selectRun(undefined)}
          >
            <span class="row muted icon"><Icon icon={Pencil} size={13} /></span>
            <span class="label-group">
              <span class="truncate">{app.newDraft.title}</span><span class="muted small">Not started</span>
            </span>
          </button>
        </li>
      {/if}
      {#each app.runs as run (run.id)}
        <li>
          <button
            type="button"
            class="list-row"
            aria-current={run === app.run && (view.page === 'run' || view.page === 'video')}
            onclick={() => app.selectRun(run)}
          >
            <StatusIcon tone={run.statusBadge.tone} />
            <span class="label-group">
              <span class="truncate">{run.title}</span>
              <span class="truncate muted small">
                {run.statusBadge.label} · {run.client && run.client !== run.title
                  ? run.client
                  : pluralize(run.steps.length, 'step')}
              </span>
            </span>
          </button>
          {#if !run.live}<span class="close">
              <Button iconOnly label="Close {run.title}" icon={X} onclick={() => app.requestCloseRun(run)} />
            </span>{/if}
        </li>
      {:else}
        {#if !hasDraft}<li class="muted small empty">None open</li>{/if}
      {/each}
    </ul>
    <h2 class="caption">Samples</h2>
    <ul aria-label="Samples">
      {#each app.samples as sample (sample.name)}
        <li>
          <!-- `detail` is the click count, so a double click starts only one run. -->
          <button type="button" class="list-row" onclick={({ detail }) => detail < 2 && launcher.startSample(sample)}>
            <span class="row muted icon"><Icon icon={Play} size={13} /></span><span class="truncate">
              {sample.name}
            </span>
          </button>
        </li>
      {/each}
    </ul>
  </div>
  <div class="footer">
    {#each PAGES as { page, label, icon } (page)}
      <button type="button" class="list-row" aria-current={view.page === page} onclick={() => (view.page = page)}>
        <span class="row muted icon"><Icon {icon} /></span>{label}
      </button>
    {/each}
    <button type="button" class="list-row" onclick={() => (view.showShortcuts = true)}>
      <span class="row muted icon"><Icon icon={Keyboard} /></span>Shortcuts
    </button>
  </div>
</nav>

<style>
  nav {
    display: flex;
    flex-direction: column;
    min-height: 0;
    border-right: 1px solid var(--border);
    background: var(--panel);
  }
  .brand {
    padding-right: 6px;
  }
  .brand strong {
    padding-left: 3px;
    font-size: 14px;
  }
  h2 {
    padding: 14px 14px 4px;
  }
  ul,
  .footer {
    padding: 0 6px;
  }
  li {
    position: relative;
  }
  .list-row {
    height: auto;
    padding: 5px 8px;
    border-radius: var(--radius);
  }
  .label-group {
    line-height: 1.3;
  }
  .icon {
    flex: none;
    justify-content: center;
    width: 15px;
  }
  .empty {
    padding: 2px 8px;
  }
  .close {
    position: absolute;
    top: 7px;
    right: 2px;
    border-radius: var(--radius);
    background: var(--hover);
    opacity: 0;
  }
  li:hover .close,
  .close:focus-within {
    opacity: 1;
  }
  .footer {
    padding-block: 6px;
    border-top: 1px solid var(--border);
  }
</style>
