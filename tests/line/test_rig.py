from threading import Timer

from tests.line.rig import Line, good_cards


def test_the_rig_waits_for_the_status_of_a_station_that_is_held_up(tmp_path):
    with Line(tmp_path, good_cards(1)) as line:
        station = line.processes()["station"]
        station.suspend()
        (resuming := Timer(1, station.resume)).start()
        status = line.status()
        resuming.join()
    assert status
