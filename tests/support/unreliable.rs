//! A proxy that makes a fake service unreliable. It refuses some requests, and loses or cuts the
//! replies to others that did take effect.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};

use super::world::World;

/// Decides which requests go wrong, and counts those that did. Several proxies can share one.
#[derive(Default)]
pub struct FaultInjector {
    pub random: fastrand::Rng,
    /// This is the probability that a request meets a fault.
    pub chance: f64,
    /// The proxy kills this process once this many more requests have taken effect, before it
    /// passes on the last reply.
    pub kill_after_requests: Option<(Pid, u32)>,
    /// These count the faults so far: refusals with 429, refusals with 503, lost replies and cut
    /// replies.
    pub fault_counts: [u32; 4],
    /// These are the proxies that share this injector.
    pub proxies: Vec<ProxyHandle>,
}

/// Ends a proxy's thread when it is dropped with the injector.
pub struct ProxyHandle(SocketAddr);

impl Drop for ProxyHandle {
    fn drop(&mut self) {
        // The thread notices that the injector is gone only when a client connects.
        let _ = TcpStream::connect(self.0);
    }
}

impl FaultInjector {
    /// Decides the fate of one request. `None` means that nothing goes wrong.
    fn draw_fault(&mut self) -> Option<Fault> {
        let is_faulty = self.random.f64() < self.chance;
        let kind = is_faulty.then(|| self.random.usize(..self.fault_counts.len()));
        // This is drawn even if it is not needed, so that each seed keeps its sequence of faults.
        let delivered_share = self.random.f64();

        let kind = kind?;
        self.fault_counts[kind] += 1;
        Some(match kind {
            0 => Fault::RateLimited,
            1 => Fault::Unavailable,
            2 => Fault::LostReply,
            _ => Fault::CutReply { delivered_share },
        })
    }

    /// Counts a request that took effect, and kills the client if it was the last one allowed.
    fn count_request(&mut self) -> io::Result<()> {
        if let Some((client, requests_left)) = &mut self.kill_after_requests {
            // The count wraps past zero, so the client is killed only once.
            *requests_left = requests_left.wrapping_sub(1);
            if *requests_left == 0 {
                kill_process(*client, Signal::KILL)?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Fault {
    RateLimited,
    Unavailable,
    LostReply,
    CutReply { delivered_share: f64 },
}

/// Makes the world's commands reach its model and its GitHub through proxies that inject faults.
/// `provider` is the prefix of the model's variables.
pub fn put_proxies_in_front(
    world: &mut World,
    provider: &str,
    injector: &Arc<Mutex<FaultInjector>>,
) {
    for (variable, service_url) in [
        (format!("{provider}_BASE_URL"), &world.model.server.url),
        ("GITHUB_API_URL".into(), &world.github.server.url),
    ] {
        let url = world.variables.get_mut(&variable).unwrap();
        *url = url.replace(service_url, &start_proxy(service_url, injector));
    }
}

/// Starts a proxy in front of the service at `service_url`, and returns the proxy's URL. The proxy
/// stops serving once `injector` is dropped.
fn start_proxy(service_url: &str, injector: &Arc<Mutex<FaultInjector>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    injector.lock().unwrap().proxies.push(ProxyHandle(address));
    let service_address = service_url.trim_start_matches("http://").to_owned();
    let injector = Arc::downgrade(injector);

    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let Some(injector) = injector.upgrade() else {
                break;
            };
            // An error here only means that the client was killed in the middle of its request.
            let _ = relay(client, &service_address, &injector);
        }
    });
    format!("http://{address}")
}

fn relay(
    mut client: TcpStream,
    service_address: &str,
    injector: &Mutex<FaultInjector>,
) -> io::Result<()> {
    let request = read_request(&client)?;
    let fault = injector.lock().unwrap().draw_fault();
    let delivered_share = match fault {
        Some(Fault::RateLimited) => {
            return refuse(client, "429 Too Many Requests\r\nretry-after: 0");
        }
        Some(Fault::Unavailable) => return refuse(client, "503 Service Unavailable"),
        Some(Fault::LostReply) => 0.0,
        Some(Fault::CutReply { delivered_share }) => delivered_share,
        None => 1.0,
    };

    let reply = forward(&request, service_address)?;
    injector.lock().unwrap().count_request()?;
    let delivered_bytes = (reply.len() as f64 * delivered_share) as usize;
    client.write_all(&reply[..delivered_bytes])
}

fn refuse(mut client: TcpStream, status_and_headers: &str) -> io::Result<()> {
    write!(
        client,
        "HTTP/1.1 {status_and_headers}\r\nconnection: close\r\ncontent-length: 4\r\n\r\nbusy"
    )
}

/// Reads one request and adds `connection: close` to it, so that the service marks the end of its
/// reply by closing the connection.
fn read_request(client: &TcpStream) -> io::Result<Vec<u8>> {
    let mut reader = BufReader::new(client);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }

    let content_length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; content_length.unwrap_or(0)];
    reader.read_exact(&mut body)?;

    let head = format!("{}\r\nconnection: close\r\n\r\n", head.trim_end());
    Ok([head.as_bytes(), &body].concat())
}

/// Sends a request to the service. Returns its reply with `connection: close` added, so that the
/// client does not try to use the connection again.
fn forward(request: &[u8], service_address: &str) -> io::Result<Vec<u8>> {
    let mut service = TcpStream::connect(service_address)?;
    service.write_all(request)?;
    let mut reply = Vec::new();
    service.read_to_end(&mut reply)?;

    let headers_start = reply.iter().position(|byte| *byte == b'\n').unwrap_or(0) + 1;
    reply.splice(headers_start..headers_start, *b"connection: close\r\n");
    Ok(reply)
}
