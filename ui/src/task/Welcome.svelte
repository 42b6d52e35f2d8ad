<!-- Replaces the viewport when no run is selected. Shows the draft's summary, or the samples if it is empty. -->
<script lang="ts">
  import { FolderOpen, Play } from 'lucide';

  import logo from '../../../icons/icon.svg';
  import Button from '../components/Button.svelte';
  import Icon from '../components/Icon.svelte';
  import { app } from '../state/app.svelte';
  import { openFile } from '../state/files';
  import { launcher } from '../state/launcher.svelte';
  import { settings } from '../state/settings.svelte';
  import { describeStep } from './draft.svelte';

  const { draft } = $derived(app);
  const decider = $derived(settings.values?.decider ?? 'built-in');
</script>

<div class="scroll welcome">
  {#if draft.isEmpty}
    <div class="stack loose content">
      <img src={logo} alt="" width="48" height="48" />
      <div class="stack">
        <h1>See why a browser agent does what it does</h1>
        <p class="muted">
          Each step shows the page, every option and its probability. What looks like a payment, an order or a deletion
          waits for your approval.
        </p>
      </div>
      <h2 class="caption">Try a sample on the demo shop</h2>
      <ul class="samples">
        {#each app.samples as sample (sample.name)}
          <li>
            <button
              type="button"
              class="card stack padded"
              disabled={launcher.starting}
              onclick={() => launcher.startSample(sample)}
            >
              <span class="row">
                <strong class="grow">{sample.name}</strong><span class="row accent">
                  <Icon icon={Play} size={14} />
                </span>
              </span>
              <span class="muted small">{sample.description}</span>
            </button>
          </li>
        {/each}
      </ul>
      <p class="muted small">Samples need no key and no network, and are recorded as an MP4.</p>
      <div class="row footer">
        <p class="grow muted">For your own site, type an address and a goal above.</p>
        <Button label="Open a file" icon={FolderOpen} onclick={openFile} />
      </div>
    </div>
  {:else}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex -->
    <div class="stack loose content" tabindex="0">
      <div class="stack">
        <p class="caption">{draft.parseError ? 'As it was before the fault in its YAML' : 'Ready'}</p>
        <h1>{draft.title}</h1>
      </div>
      <dl class="card key-values padded">
        <dt>Starts at</dt>
        <dd>{draft.task.url ?? 'No address yet'}</dd>
        <dt>Decider</dt>
        <dd>{decider}{decider === 'built-in' ? ', on this computer' : ", which is sent each page's redacted text"}</dd>
        {#if draft.path}<dt>File</dt>
          <dd>{draft.path}</dd>{/if}
        {#each draft.steps.slice(0, 12) as step, index (index)}<dt>Step {index + 1}</dt>
          <dd>{describeStep(step)}</dd>{/each}
        {#if draft.steps.length > 12}<dt>Then</dt>
          <dd>{draft.steps.length - 12} more</dd>{/if}
      </dl>
      <p class="muted">
        <strong>Run</strong> goes until it needs you. <strong>Step</strong> shows each decision before it runs.
      </p>
    </div>
  {/if}
</div>

<style>
  .welcome {
    display: flex;
    padding: 24px 32px;
  }
  .content {
    width: 100%;
    max-width: 600px;
    margin: auto;
  }
  h1 {
    font-size: 21px;
    letter-spacing: -0.015em;
    line-height: 1.25;
  }
  h2 {
    margin: 8px 0 -6px;
  }
  .samples {
    display: grid;
    grid-template-columns: 1fr 1fr;
    gap: 10px;
  }
  .samples button {
    gap: 4px;
    width: 100%;
    height: 100%;
    align-items: stretch;
  }
  .samples button:hover {
    border-color: var(--accent);
  }
  .footer {
    padding-top: 16px;
    border-top: 1px solid var(--border);
  }
  dl {
    gap: 6px 20px;
  }
</style>
