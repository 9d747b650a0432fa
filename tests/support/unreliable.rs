//! Stands before a fake service and makes it unreliable: it refuses requests, and loses or cuts replies
//! to requests that did take effect.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};

#[derive(Default)]
pub struct Weather {
    pub random: fastrand::Rng,
    /// Of a fault, for each request.
    pub chance: f64,
    /// Kills this process once so many more requests have taken effect, before the last is answered.
    pub ambush: Option<(Pid, u32)>,
    /// Refusals with 429 and 5xx, lost replies and cut ones.
    pub faults: [u32; 4],
}

/// Gives its own URL.
pub fn before(service: &str, weather: &Arc<Mutex<Weather>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (address, weather) = (
        service.trim_start_matches("http://").to_owned(),
        Arc::downgrade(weather),
    );
    std::thread::spawn(move || {
        for (client, weather) in listener
            .incoming()
            .flatten()
            .map_while(|client| Some((client, weather.upgrade()?)))
        {
            // A client that was killed ends its exchange with an error.
            let _ = relay(client, &address, &weather);
        }
    });
    url
}

/// One request, marked as its connection's last.
fn read_request(client: &TcpStream) -> io::Result<Vec<u8>> {
    let (mut reader, mut head) = (BufReader::new(client), String::new());
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    Ok([
        head.trim_end().as_bytes(),
        b"\r\nconnection: close\r\n\r\n",
        &body,
    ]
    .concat())
}

fn relay(mut client: TcpStream, address: &str, weather: &Mutex<Weather>) -> io::Result<()> {
    let request = read_request(&client)?;
    let (fault, cut_at) = {
        let weather = &mut *weather.lock().unwrap();
        let fault = (weather.random.f64() < weather.chance).then(|| weather.random.usize(..4));
        fault.inspect(|kind| weather.faults[*kind] += 1);
        (fault, weather.random.f64())
    };
    if let Some(kind @ 0..=1) = fault {
        let status = [
            "429 Too Many Requests\r\nretry-after: 0",
            "503 Service Unavailable",
        ][kind];
        return write!(
            client,
            "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: 4\r\n\r\nbusy"
        );
    }
    let (mut service, mut reply) = (TcpStream::connect(address)?, Vec::new());
    service.write_all(&request)?;
    service.read_to_end(&mut reply)?;
    if let Some((victim, left)) = &mut weather.lock().unwrap().ambush {
        *left = left.wrapping_sub(1);
        if *left == 0 {
            kill_process(*victim, Signal::KILL)?;
        }
    }
    let first_line = reply.iter().position(|byte| *byte == b'\n').unwrap_or(0) + 1;
    reply.splice(first_line..first_line, *b"connection: close\r\n");
    let share = [(Some(2), 0.0), (Some(3), cut_at)]
        .iter()
        .find(|(kind, _)| *kind == fault)
        .map_or(1.0, |(_, share)| *share);
    client.write_all(&reply[..(reply.len() as f64 * share) as usize])
}
