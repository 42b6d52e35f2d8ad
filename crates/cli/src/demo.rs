//! `pilothouse demo` and `pilothouse shop`.

use anyhow::anyhow;
use pilothouse_shop::{Shop, build_samples};

use crate::{
    error::{ExitResult, usage_error},
    flags::AgentFlags,
    run::{self, OutputFlags},
    signals,
    terminal::{print_stderr, print_stdout},
};

#[derive(clap::Args)]
pub struct Args {
    /// The sample's number in --list
    #[arg(default_value_t = 1)]
    sample: usize,
    /// List the samples
    #[arg(long)]
    list: bool,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    agent: AgentFlags,
}

#[derive(clap::Args)]
pub struct ShopArgs {
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long)]
    port: Option<u16>,
}

pub async fn execute(args: Args) -> ExitResult {
    let shop = Shop::start().await?;
    let mut samples = build_samples(shop.url()).into_iter().zip(1..);
    if args.list {
        samples.try_for_each(|(sample, number)| {
            print_stdout(format_args!("{number}  {}: {}", sample.name, sample.description))
        })?;
        return Ok(0);
    }
    let selected = samples.find(|(_, number)| *number == args.sample);
    let (sample, _) = selected
        .ok_or_else(|| usage_error(format!("there is no sample {}; see `pilothouse demo --list`", args.sample)))?;
    print_stderr(format_args!("{}: {}", sample.name, sample.description));
    let options = args.agent.resolve()?.build_options(sample.task)?;
    for (name, value) in sample.secrets {
        options.redactor.add_secret(name, value.into(), vec![shop.url().to_string()]);
    }
    run::run_single_task(options, None, &args.output).await
}

pub async fn serve_shop(args: ShopArgs) -> ExitResult {
    let stop_token = signals::cancel_on_interrupt()?;
    let port = args.port.unwrap_or(0);
    let shop = Shop::start_on_port(port).await.map_err(|error| anyhow!("cannot listen on port {port}: {error}"))?;
    print_stdout(shop.url())?;
    stop_token.cancelled().await;
    Ok(0)
}
